"""Works PyTorch's own bisector of torch.compile, one step at a time.

The bisector keeps its state in a folder. So its steps and the trials can run in different processes,
and a trial may crash.
"""

from pathlib import Path
from typing import Any

from torch._inductor import compiler_bisector
from torch._inductor.compiler_bisector import CompilerBisector

_NAMES = "applications"  # a folder with a file for each application of the subsystem, which holds its name


class _NamesOnDisk(dict[int, str]):
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def __setitem__(self, number: int, name: str) -> None:
        self._folder.mkdir(exist_ok=True)
        (self._folder / str(number)).write_text(str(name))


def obey(variables: dict[str, Any], folder: str) -> None:
    """Makes a trial's torch.compile do what the bisector wants to see next."""
    CompilerBisector.in_process_cache, CompilerBisector.bisection_enabled = folder, True
    compiler_bisector.call_counter_debug_info = _NamesOnDisk(Path(folder, _NAMES))


def step(folder: str, passed: bool | None) -> dict[str, Any]:
    """Tells it how the last trial went, or None to start. Gives what it tries next, or else has found."""
    CompilerBisector.in_process_cache = folder
    try:
        if passed is None:
            CompilerBisector.initialize_system()
            return _next()
        found = CompilerBisector.do_bisect(lambda: passed, cli_interface=True)
    except SystemExit:  # its way to ask for another trial
        return _next()
    finally:
        CompilerBisector.in_process_cache = None
    if not found:
        return {"done": True, "backend": None, "subsystem": None, "application": None}
    name = Path(folder, _NAMES, str(found.bisect_number))
    application = name.read_text() if found.subsystem and name.is_file() else None
    return {"done": True, "backend": found.backend, "subsystem": found.subsystem, "application": application}


def _next() -> dict[str, Any]:
    return {"done": False, "subsystem": CompilerBisector.get_subsystem()}
