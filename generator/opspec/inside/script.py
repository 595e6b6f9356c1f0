"""Runs a rendered script, as `python repro.py` would."""

import gc
import linecache
import os
import pkgutil
import sys
import traceback
import types
from typing import Any

FOLDER = ""  # this child's own; its keeper removes it
CALLS = -1  # the descriptor of its connection to opspec
_done: dict[str, dict[str, Any]] = {}


class NeedsNewChild(Exception):
    """What this child has run before would change the script's result."""


class _HookFailed(Exception):
    pass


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


def run_plain(text: str, files: dict[str, str], in_head: list[int]) -> None:
    """Becomes a new Python process that knows nothing of opspec. `in_head` is for `begin_plain`'s."""
    os.execv(sys.executable, [sys.executable, _place(text, files)])


def begin_plain(head: str, early: str) -> None:
    """Becomes a new Python process that runs the head of a script, and then takes one call of `run_plain`."""
    os.set_inheritable(CALLS, True)
    program, path = os.path.join(os.path.dirname(__file__), "head_start.py"), os.path.join(FOLDER, "repro.py")
    os.execv(sys.executable, [sys.executable, program, str(CALLS), path, head, early])


def run(text: str, once: str, files: dict[str, str], hooks: dict[str, Any]) -> dict[str, Any]:
    """Gives the exit status, and what the hook `passed` or `failed` makes of the script's variables.

    `raised` says that the script ended in an exception, and `hook_failed` that one of the hooks did.
    """
    path = _place(text, files)
    variables = _become_main(path)
    report = {"status": 0, "found": None, "raised": False, "hook_failed": False}
    try:
        _execute(text, once, variables, hooks.get("before"), report)
        report["found"] = _hook(hooks.get("failed" if report["status"] else "passed"), variables)
    except _HookFailed:
        report.update(status=1, hook_failed=True)
    variables.clear()
    gc.collect(2 if report["status"] else 1)  # a traceback's cycles hold on to device memory
    return report


def _become_main(path: str) -> dict[str, Any]:
    linecache.clearcache()
    sys.argv = [path]
    if FOLDER not in sys.path:
        sys.path.insert(0, FOLDER)
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    vars(main).update(__file__=path, __error__="")
    return vars(main)


def _execute(
    text: str, once: str, variables: dict[str, Any], before: dict[str, Any] | None, report: dict[str, Any]
) -> None:
    path = variables["__file__"]
    start, _, rest = text.partition(once) if once else ("", "", text)
    try:
        exec(compile(start, path, "exec"), variables)
        if once and once not in _done:  # it opens a device or loads a model, as any process does once
            known = set(variables)
            exec(compile("\n" * start.count("\n") + once, path, "exec"), variables)
            _done.clear()
            _done[once] = {name: variables[name] for name in variables.keys() - known}
        variables.update(_done.get(once, {}))
        _hook(before, variables)
        exec(compile("\n" * (start + once).count("\n") + rest, path, "exec"), variables)
    except SystemExit as exit_:
        report["status"] = exit_.code if isinstance(exit_.code, int) else int(exit_.code is not None)
    except (KeyboardInterrupt, _HookFailed):  # the first is how the keeper asks this child to shut down
        raise
    except BaseException as error:
        report.update(status=1, raised=True)
        variables["__error__"] = str(error)
        traceback.print_exception(type(error), error, error.__traceback__ and error.__traceback__.tb_next)


def _hook(hook: dict[str, Any] | None, variables: dict[str, Any]) -> Any:
    if not hook:
        return None
    try:
        return pkgutil.resolve_name(f"{__package__}.{hook['function']}")(variables, **hook["arguments"])
    except Exception:
        traceback.print_exc()
        raise _HookFailed from None
