"""Runs a rendered script, as `python repro.py` would."""

import gc
import linecache
import os
import pkgutil
import sys
import tempfile
import traceback
import types
from typing import Any

FOLDER = ""  # this child's own; the server removes it
_done: dict[str, dict[str, Any]] = {}


def _place(text: str, files: dict[str, str]) -> str:
    for name, source in files.items():
        link = os.path.join(FOLDER, name)
        os.makedirs(os.path.dirname(link), exist_ok=True)
        if not os.path.lexists(link):
            os.symlink(source, link)
    path = os.path.join(FOLDER, "repro.py")
    with open(path, "w", encoding="utf-8") as file:
        file.write(text)
    return path


def run_plain(text: str, files: dict[str, str], private_tmp: bool) -> None:
    """Becomes a new Python process that knows nothing of opspec."""
    env = {**os.environ, "TMPDIR": FOLDER} if private_tmp else os.environ
    os.execve(sys.executable, [sys.executable, _place(text, files)], env)


def run(
    text: str,
    once: str,
    files: dict[str, str],
    private_tmp: bool,
    hooks: dict[str, Any],
) -> dict[str, Any]:
    """Gives the exit status, and what the hook `passed` or `failed` makes of the script's variables."""
    path = _place(text, files)
    linecache.clearcache()
    sys.argv = [path]
    if FOLDER not in sys.path:
        sys.path.insert(0, FOLDER)
    if private_tmp:
        tempfile.tempdir = FOLDER
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    variables = main.__dict__
    variables.update(__file__=path, __error__="")
    status = 0
    try:
        start, _, rest = text.partition(once) if once else ("", "", text)
        exec(compile(start, path, "exec"), variables)
        if once and once not in _done:  # it opens a device or loads a model, as any process does once
            before = set(variables)
            exec(compile("\n" * start.count("\n") + once, path, "exec"), variables)
            _done.clear()
            _done[once] = {name: variables[name] for name in variables.keys() - before}
        variables.update(_done.get(once, {}))
        _hook(hooks.get("before"), variables)
        exec(compile("\n" * (start + once).count("\n") + rest, path, "exec"), variables)
    except SystemExit as exit_:
        status = exit_.code if isinstance(exit_.code, int) else int(exit_.code is not None)
    except BaseException as error:
        status, variables["__error__"] = 1, str(error)
        traceback.print_exception(type(error), error, error.__traceback__ and error.__traceback__.tb_next)
    found = _hook(hooks.get("failed" if status else "passed"), variables)
    variables.clear()
    gc.collect(2 if status else 1)  # a traceback's cycles hold on to device memory
    return {"status": status, "found": found}


def _hook(hook: dict[str, Any] | None, variables: dict[str, Any]) -> Any:
    return hook and pkgutil.resolve_name(f"{__package__}.{hook['function']}")(variables, **hook["arguments"])
