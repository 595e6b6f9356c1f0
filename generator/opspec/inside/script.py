"""Runs a rendered script, as `python repro.py` would."""

import __future__

import ast
import gc
import linecache
import os
import pkgutil
import sys
import traceback
import types
from typing import Any

from . import helpers, settings

FOLDER = ""  # this child's own; its keeper removes it
CALLS = -1  # the descriptor of its connection to opspec
_done: dict[str, dict[str, Any]] = {}  # the setup that has run, and the variables that it made
_settings_before_setup: dict[str, Any] = {}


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
    _become_python(_place(text, files))


def begin_plain(head: str, early: str) -> None:
    """Becomes a new Python process that runs the head of a script, and then takes one call of `run_plain`."""
    os.set_inheritable(CALLS, True)
    program, path = os.path.join(os.path.dirname(__file__), "head_start.py"), os.path.join(FOLDER, "repro.py")
    _become_python(program, str(CALLS), path, head, early)


def _become_python(*arguments: str) -> None:
    # A graph that an earlier trial left in torch's cache could give a failure that no one else would see.
    os.environ["TORCH_COMPILE_CACHE_KEY_TAG"] = os.urandom(8).hex()
    os.execv(sys.executable, [sys.executable, *arguments])


def run(
    text: str,
    once: str,
    files: dict[str, str],
    hooks: dict[str, Any],
    helper_modules: list[str],
) -> dict[str, Any]:
    """Gives the exit status, and what the hook `passed` or `failed` makes of the script's variables.

    `once` is the part of the text that this child runs only the first time, as it opens a device.
    """
    helpers.watch(helper_modules)
    attempt = _Attempt(_place(text, files))
    try:
        attempt.execute(text, once, hooks.get("before"))
        attempt.report["found"] = attempt.hook(hooks.get("failed" if attempt.report["status"] else "passed"))
    except _HookFailed:
        attempt.report.update(status=1, hook_failed=True)
    attempt.finish()
    return attempt.report


class _Attempt:
    def __init__(self, path: str) -> None:
        linecache.clearcache()
        sys.argv = [path]
        if FOLDER not in sys.path:
            sys.path.insert(0, FOLDER)
        main = sys.modules["__main__"] = types.ModuleType("__main__")
        self._path, self._variables = path, vars(main)
        self._variables.update(__file__=path, __error__="")
        self._settings = settings.snapshot()
        self.report: dict[str, Any] = {
            "status": 0,
            "found": None,
            "raised": False,  # the script ended in an exception
            "hook_failed": False,  # one of opspec's hooks did
            "failed_import": None,  # the package in whose import the exception came
            "left_traces": False,  # this child is no longer as good as a new one
        }

    def execute(self, text: str, once: str, before: dict[str, Any] | None) -> None:
        try:
            start, rest = text.split(once, 1) if once else _split_after_imports(text)
            self._import(start)
            if once and once not in _done:
                self._set_up(once, start.count("\n"))
            self._variables.update(_done.get(once, {}))
            self.hook(before)
            self._settings = settings.snapshot()
            self._exec(rest, (start + once).count("\n"))
        except SystemExit as exit_:
            self.report["status"] = exit_.code if isinstance(exit_.code, int) else int(exit_.code is not None)
        except (KeyboardInterrupt, NeedsNewChild, _HookFailed):  # the first is the keeper's call to shut down
            raise
        except BaseException as error:
            self.report.update(status=1, raised=True, failed_import=_failed_import(error))
            self._variables["__error__"] = str(error)
            traceback.print_exception(type(error), error, _from_the_script(error))

    def _import(self, start: str) -> None:
        """A second import of a helper may be refused or add to the first, as when it registers a hook."""
        is_repeat = helpers.were_forgotten()
        try:
            self._exec(start, 0)
        except Exception:
            if is_repeat:
                raise NeedsNewChild from None
            raise
        if is_repeat and settings.changed_since(self._settings):
            raise NeedsNewChild

    def _set_up(self, once: str, line: int) -> None:
        if _settings_before_setup and settings.changed_since(_settings_before_setup):
            raise NeedsNewChild  # another script's setup has changed them
        _settings_before_setup.update(settings.snapshot())
        known = set(self._variables)
        self._exec(once, line)
        _done.clear()
        _done[once] = {name: self._variables[name] for name in self._variables.keys() - known}

    def _exec(self, source: str, line: int) -> None:
        features = (
            value for value in self._variables.values() if type(value) is type(__future__.annotations)
        )
        flags = sum({feature.compiler_flag for feature in features})  # those that an earlier part imported
        exec(compile("\n" * line + source, self._path, "exec", flags), self._variables)

    def hook(self, hook: dict[str, Any] | None) -> Any:
        if not hook:
            return None
        try:
            function = pkgutil.resolve_name(f"{__package__}.{hook['function']}")
            return function(self._variables, **hook["arguments"])
        except Exception:
            traceback.print_exc()
            raise _HookFailed from None

    def finish(self) -> None:
        self._variables.clear()
        # A package that failed to import leaves half of itself behind.
        spoilt = self.report["failed_import"] or settings.changed_since(self._settings)
        self.report["left_traces"] = bool(spoilt or not helpers.forget())
        gc.collect(2 if self.report["status"] else 1)  # a traceback's cycles hold on to device memory


def _split_after_imports(text: str) -> tuple[str, str]:
    """After the last import statement at the top level."""
    ends = [
        node.end_lineno or 0 for node in ast.parse(text).body if isinstance(node, ast.Import | ast.ImportFrom)
    ]
    lines = text.split("\n")
    last = max(ends, default=0)
    return "".join(f"{line}\n" for line in lines[:last]), "\n".join(lines[last:])


def _from_the_script(error: BaseException) -> types.TracebackType | None:
    """The traceback without the frames of this file."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename == __file__:
        frames = frames.tb_next
    return frames


def _failed_import(error: BaseException | None) -> str | None:
    """The installed package whose own code raised this while it was being imported."""
    while error:
        for frame, _ in traceback.walk_tb(error.__traceback__):
            spec = frame.f_globals.get("__spec__")  # the script has none, and nor has generated code
            if frame.f_code.co_name == "<module>" and spec and not helpers.is_helper(spec.name):
                return str(spec.name.partition(".")[0])
        error = error.__cause__
    return None
