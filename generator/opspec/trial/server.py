"""opspec's side of one fork server."""

import contextlib
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from multiprocessing import Pipe
from pathlib import Path

from opspec.core.errors import Unavailable
from opspec.core.stage import Stage
from opspec.inside.process_group import end_group
from opspec.trial.scratch import Scratch
from opspec.trial.worker import Host, Job, Outcome, Worker

_PROGRAM = Path(__file__).parents[1] / "inside" / "server.py"
_LOOK_SECONDS = 0.05  # between looks at whether the server still lives
_EXIT_SECONDS = 0.2  # an idle server leaves at once; one that is importing need not finish
# On macOS, Objective-C aborts a fork that uses it if the parent had threads, as numpy's BLAS gives it.
_PLATFORM_ENV = {"OBJC_DISABLE_INITIALIZE_FORK_SAFETY": "YES"} if sys.platform == "darwin" else {}


class Server:
    def __init__(self, host: Host) -> None:
        self._socket, far_end = socket.socketpair()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self.scratch = Scratch()
        arguments = ["server", str(far_end.fileno()), self.scratch.path, host.framework]
        try:
            self._process = subprocess.Popen(
                [host.python, "-u", _PROGRAM, *arguments],
                env=os.environ | _PLATFORM_ENV | dict(host.env),
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=subprocess.STDOUT,
                pass_fds=[far_end.fileno(), self.scratch.claim],
                start_new_session=True,  # Ctrl-C goes to opspec alone, which then ends it in order
            )
        except OSError as error:
            self._clear_up()
            raise Unavailable(f"cannot run {host.python}: {error.strerror}; check --python") from None
        finally:
            far_end.close()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def fork(self, job: Job, memory: int, locks: Sequence[int] = ()) -> Worker | Outcome:
        """A new worker for the job; or how the server died, as it does of an import that crashes."""
        (lifeline, far_lifeline), (calls, far_calls), (output, far_output) = Pipe(), Pipe(), os.pipe()
        started = time.monotonic()
        # The far ends stay open here until they have arrived: macOS can lose them otherwise.
        with far_lifeline, far_calls, open(far_output, "wb"), contextlib.suppress(EOFError, OSError):
            lifeline.send_bytes(
                json.dumps({"preload": job.preload, "uses_device": bool(job.device)}).encode()
            )
            socket.send_fds(
                self._socket, [b"."], [far_lifeline.fileno(), far_calls.fileno(), far_output, *locks]
            )
            while self.alive and time.monotonic() - started < job.setup_timeout:
                if lifeline.poll(_LOOK_SECONDS):
                    return Worker(job, memory, lifeline, calls, output, **json.loads(lifeline.recv_bytes()))
        os.close(output)
        self._process.kill()
        return Outcome(self._process.wait() or 1, self._last_words(), Stage.BUILD, time.monotonic() - started)

    def _last_words(self) -> str:
        try:
            return os.pread(self._log.fileno(), 1 << 20, 0).decode(errors="replace")
        except (OSError, ValueError):  # closed meanwhile
            return ""

    def hang_up(self) -> None:
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        """Call once its workers have ended."""
        self.hang_up()
        try:
            self._process.wait(_EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
            end_group(self._process.pid)  # any compiler that an import has started
        self._clear_up()

    def _clear_up(self) -> None:
        self._socket.close()
        self._log.close()
        self.scratch.remove()
