"""The fork server: imports a framework once, then forks a child whenever opspec asks for one.

It never runs an op itself, because a fork hangs once its parent has an XLA client or a thread pool.
opspec talks to each child directly, so any number of them can work at once. When opspec's end of the
socket closes, for whatever reason, the server waits for the children to end and removes its folder.
"""

import contextlib
import gc
import importlib
import importlib.util
import json
import os
import pkgutil
import resource
import shutil
import socket
import sys
import traceback
from multiprocessing.connection import Connection
from typing import Any

PACKAGE = "opspec_inside"
_MAX_DESCRIPTORS = 128  # three for the child, and one for each device lock that is held for it
# For a module whose first use is slow too: the function that does that work ahead of any fork.
_PRIMERS = {"torch._inductor.compile_fx": "inductor.prime"}
# Asking CUDA's runtime whether there is a GPU leaves forks unable to use it. With this, torch asks NVML.
_SPARE_CUDA = "PYTORCH_NVML_BASED_CUDA_CHECK"


def inside(name: str) -> Any:
    return pkgutil.resolve_name(f"{PACKAGE}.{name}")


def preload(names: list[str]) -> None:
    gc.disable()  # imports make no garbage worth the third of their time that looking for it takes
    was_set = _SPARE_CUDA in os.environ
    os.environ.setdefault(_SPARE_CUDA, "1")
    for name in names:
        with contextlib.suppress(Exception):  # the script will meet the same error, and report it
            pkgutil.resolve_name(name)
            if name in _PRIMERS:
                inside(_PRIMERS[name])()
        # A package that failed leaves some of its modules behind, and would fail in another way in a fork.
        if name not in sys.modules and any(module.startswith(f"{name}.") for module in list(sys.modules)):
            inside("child").FORKS_ARE_SPOILT = True
    if not was_set:
        del os.environ[_SPARE_CUDA]
    gc.freeze()
    gc.enable()


def serve(opspec: socket.socket, scratch: str) -> None:
    loaded: set[str] = set()
    while descriptors := socket.recv_fds(opspec, 1, _MAX_DESCRIPTORS)[1]:
        for descriptor in descriptors:
            os.set_inheritable(descriptor, False)
        lifeline = Connection(descriptors.pop(0))
        request = json.loads(lifeline.recv_bytes())
        if names := [name for name in request["preload"] if name not in loaded]:
            preload(names)
            loaded.update(names)
        if not os.fork():
            opspec.close()
            inside("keeper.keep")(lifeline, scratch, request["uses_device"], *descriptors)
        lifeline.close()
        for descriptor in descriptors:
            os.close(descriptor)
        _reap(os.WNOHANG)


def _reap(options: int) -> None:
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, options)[0]:
            pass


def _load_package() -> None:
    """Under a name of its own: this interpreter may have another opspec, or none."""
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if entry != here]
    spec = importlib.util.spec_from_file_location(
        PACKAGE, f"{here}/__init__.py", submodule_search_locations=[here]
    )
    assert spec
    sys.modules[PACKAGE] = importlib.util.module_from_spec(spec)
    importlib.import_module(f"{PACKAGE}.keeper")


def main(role: str, descriptor: str, folder: str, framework: str = "") -> None:
    _load_package()
    os.set_inheritable(int(descriptor), False)
    if role == "child":  # one that a fork would not do for
        inside("child.serve")(Connection(int(descriptor)), folder)
        return
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        if framework == "torch":
            inside("scratch.share_inductors_cache")()
        inside("scratch.use_as_tmp")(os.path.join(folder, "tmp"))
        serve(socket.socket(fileno=int(descriptor)), folder)
    except (EOFError, ConnectionError):
        pass
    except BaseException:
        traceback.print_exc()
        os._exit(1)  # opspec is still there, and its children go on in the folder
    _reap(0)
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)  # tearing a framework down takes a second, and saves nothing


if __name__ == "__main__":
    main(*sys.argv[1:])
