"""A child's keeper: the process that starts it, ends it, tells how it ended, and clears up after it.

The lifeline is the keeper's connection to opspec. A message on it asks for the child's end. So does its
closing, which is why nothing is left behind when opspec is killed.
"""

import contextlib
import json
import os
import shutil
import signal
import tempfile
import threading
import traceback
from multiprocessing.connection import Connection
from typing import NoReturn

from . import child, scratch
from .process_group import end_group, signal_group

# How to end a child that has a device open, and the seconds that each step gets. SIGINT lets Python run
# its exit hooks, in which a runtime closes the device; that takes a few seconds on a card.
_GENTLE_STEPS = ((signal.SIGINT, 20), (signal.SIGTERM, 3))
_IDLE_EXIT_SECONDS = 0.5  # for an idle child to see that opspec has hung up, and leave unasked


def keep(
    lifeline: Connection, root: str, uses_device: bool, calls: int, output: int, *locks: int
) -> NoReturn:
    """`locks` stay open here, so that a device is not given away before the child has closed it."""
    try:
        folder = os.path.realpath(tempfile.mkdtemp(dir=root))
        scratch.use_as_tmp(os.path.join(folder, "tmp"))
        scripts = os.path.join(folder, "script")
        os.mkdir(scripts)
        if not (pid := os.fork()):
            lifeline.close()
            for lock in locks:
                os.close(lock)
            child.start(calls, output, scripts, uses_device)
        with contextlib.suppress(OSError):
            os.setpgid(pid, pid)  # on both sides, so that neither has to wait
        os.close(calls)
        os.close(output)
        _tell(lifeline, pid=pid, folder=scripts)
        _tell(lifeline, status=_see_out(pid, lifeline, uses_device))
        shutil.rmtree(folder, ignore_errors=True)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(0)


def _see_out(pid: int, lifeline: Connection, gently: bool) -> int:
    ended = threading.Event()

    def end_when_asked() -> None:
        lifeline.poll(None)
        if gently and not ended.wait(_IDLE_EXIT_SECONDS):
            for number, seconds in _GENTLE_STEPS:
                signal_group(pid, number)
                if ended.wait(seconds):
                    break
        if not ended.is_set():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    threading.Thread(target=end_when_asked, daemon=True).start()
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    ended.set()
    end_group(pid)
    return status


def _tell(lifeline: Connection, **news: object) -> None:
    with contextlib.suppress(OSError):
        lifeline.send_bytes(json.dumps(news).encode())
