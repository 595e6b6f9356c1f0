"""The fork server: imports a framework once, then serves calls in forked children.

It never runs an op itself, because a fork hangs once its parent has an XLA client or a thread pool.
Each lane has one child, which serves calls until it dies or is retired. When opspec's end of the
request pipe closes, for whatever reason, the server kills its children and removes its folder.
"""

import contextlib
import gc
import importlib
import importlib.util
import json
import os
import pkgutil
import resource
import select
import shutil
import signal
import sys
import tempfile
import traceback
from multiprocessing.connection import Connection, Pipe
from typing import Any, NoReturn

PACKAGE = "opspec_inside"


class Child:
    def __init__(self, inherited: list[Connection], scratch: str) -> None:
        self.pipe, far_end = Pipe()
        self.folder = tempfile.mkdtemp(dir=scratch)
        self.pid = os.fork()
        if not self.pid:
            for connection in (*inherited, self.pipe):
                connection.close()
            self._serve(far_end)
        with contextlib.suppress(OSError):
            os.setpgid(self.pid, self.pid)  # on both sides, so that neither has to wait
        far_end.close()

    def _serve(self, pipe: Any) -> NoReturn:
        try:
            os.setpgid(0, 0)
            with contextlib.suppress(OSError), open("/proc/self/oom_score_adj", "w") as file:
                file.write("1000")  # if memory runs out, the kernel takes a trial and not opspec
            importlib.import_module(f"{PACKAGE}.script").FOLDER = self.folder  # type: ignore[attr-defined]
            while True:
                request = json.loads(pipe.recv_bytes())
                value = pkgutil.resolve_name(f"{PACKAGE}.{request['call']}")(**request["arguments"])
                pipe.send_bytes(json.dumps({"value": value}).encode())
        except Exception:
            traceback.print_exc()
        finally:
            os._exit(1)

    def call(self, request: bytes, opspec: Connection) -> bytes | None:
        """The reply, or None if the child died or opspec left."""
        with contextlib.suppress(EOFError, OSError):
            self.pipe.send_bytes(request)
            while not opspec.poll():
                if self.pipe in select.select([self.pipe, opspec], [], [], 0.1)[0]:
                    return self.pipe.recv_bytes()
                # A process that the child forked may hold the pipe open after the child's death.
                if os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                    break
        return None

    def wait(self, opspec: Connection) -> None:
        """A child that has turned into a plain `python repro.py` closed the pipe, but runs on."""
        while not os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            if opspec.poll(0.002):
                return

    def end(self) -> int:
        with contextlib.suppress(OSError):
            os.killpg(self.pid, signal.SIGKILL)
        status = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        self.pipe.close()
        shutil.rmtree(self.folder, ignore_errors=True)
        return status


def preload(names: list[str]) -> None:
    gc.disable()  # imports make no garbage worth the third of their time that looking for it takes
    for name in names:
        with contextlib.suppress(Exception):  # the script will meet the same error, and report it
            pkgutil.resolve_name(name)
    gc.freeze()
    gc.enable()


def serve(opspec: Connection, scratch: str, children: dict[str, Child]) -> None:
    loaded: set[str] = set()
    while True:
        message = opspec.recv_bytes()
        request = json.loads(message)
        lane = request["lane"]
        if "call" not in request:
            opspec.send_bytes(json.dumps({"status": children.pop(lane).end()}).encode())
            continue
        if lane not in children:
            preload([name for name in request["preload"] if name not in loaded])
            loaded.update(request["preload"])
            children[lane] = Child([opspec, *(child.pipe for child in children.values())], scratch)
        child = children[lane]
        opspec.send_bytes(json.dumps({"pid": child.pid, "folder": child.folder}).encode())
        if (reply := child.call(message, opspec)) is None:
            child.wait(opspec)
            reply = json.dumps({"status": children.pop(lane).end()}).encode()
        opspec.send_bytes(reply)


def main() -> None:
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if entry != here]
    spec = importlib.util.spec_from_file_location(
        PACKAGE, f"{here}/__init__.py", submodule_search_locations=[here]
    )
    assert spec
    sys.modules[PACKAGE] = importlib.util.module_from_spec(spec)
    importlib.import_module(f"{PACKAGE}.script")
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    opspec, scratch = Connection(int(sys.argv[1])), sys.argv[2]
    os.set_inheritable(opspec.fileno(), False)
    children: dict[str, Child] = {}
    try:
        serve(opspec, scratch, children)
    except (EOFError, ConnectionError):
        pass
    except BaseException:
        traceback.print_exc()
    finally:
        for child in children.values():
            child.end()
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(0)  # tearing a framework down takes a second, and saves nothing


if __name__ == "__main__":
    main()
