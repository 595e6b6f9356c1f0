"""A child of the fork server: serves opspec's calls, one at a time, until opspec hangs up."""

import contextlib
import json
import os
import pkgutil
import signal
import sys
import traceback
from multiprocessing.connection import Connection
from typing import Any, NoReturn

from . import script

FORKS_ARE_SPOILT = False  # set by the server


def start(calls: int, output: int, folder: str, uses_device: bool) -> NoReturn:
    try:
        os.setpgid(0, 0)
        os.dup2(output, 1)
        os.dup2(output, 2)
        os.close(output)
        with contextlib.suppress(OSError), open("/proc/self/oom_score_adj", "w") as file:
            file.write("1000")  # if memory runs out, the kernel takes a trial and not opspec
        # Drivers do not survive a fork (CUDA, Metal), and any import may have started one.
        if uses_device or FORKS_ARE_SPOILT or _has_lost_cuda():
            os.set_inheritable(calls, True)
            server = os.path.join(os.path.dirname(__file__), "server.py")
            os.execv(sys.executable, [sys.executable, "-u", server, "child", str(calls), folder])
        serve(Connection(calls), folder)
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(1)


def _has_lost_cuda() -> bool:
    """Where there is a GPU, torch.compile reads its random state, even for an op on the CPU."""
    cuda = sys.modules.get("torch.cuda")
    return bool(cuda and cuda._is_in_bad_fork() and cuda.is_available())


def serve(calls: Connection, folder: str) -> None:
    script.FOLDER, script.CALLS = folder, calls.fileno()
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            # The keeper's SIGINT is for a busy child. An idle one leaves anyway, through its exit hooks.
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            request = json.loads(calls.recv_bytes())
            signal.signal(signal.SIGINT, signal.default_int_handler)
            calls.send_bytes(json.dumps(_answer(request["call"], request["arguments"])).encode())


def _answer(call: str, arguments: dict[str, Any]) -> dict[str, Any]:
    try:
        return {"value": pkgutil.resolve_name(f"{__package__}.{call}")(**arguments)}
    except script.NeedsNewChild:
        return {"declined": True}
    except Exception:
        traceback.print_exc()
        sys.exit(1)
