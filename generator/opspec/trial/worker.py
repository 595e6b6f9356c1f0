"""opspec's side of one fork server: sends it a job, and holds the job to its limits."""

import contextlib
import json
import os
import select
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from multiprocessing import Pipe
from pathlib import Path
from typing import Any, Literal

import psutil

from opspec.core.errors import Unavailable
from opspec.core.script import Device
from opspec.core.stage import Stage
from opspec.trial.output import Output

_SERVER = Path(__file__).parents[1] / "inside" / "server.py"
_TICK = 0.03  # between looks at memory: a process fills about 100 MB in this time
_SETUP_SECONDS = 900  # imports, a download from the hub and the reference are not the target's time
_IN_TARGET = (Stage.TRACE, Stage.COMPILE, Stage.RUN)
_CHILD_USES = 500  # compilers keep caches that no reset empties


@dataclass(frozen=True)
class Host:
    """What chooses a server: these must be settled before the framework is imported."""

    python: str
    env: tuple[tuple[str, str], ...] = ()
    family: str = ""


@dataclass(frozen=True)
class Job:
    host: Host
    call: str  # module.function in opspec.inside
    arguments: dict[str, Any]
    lane: str = "query"
    owner: str = ""  # a child serves one owner, so that no spec's code leaks into another's trial
    preload: tuple[str, ...] = ()
    timeout: float = _SETUP_SECONDS
    setup_timeout: float = _SETUP_SECONDS
    fresh: bool = False  # needs a child that has served nothing
    fragile: bool = False  # an exception in the target retires the child
    device: Device | None = None


@dataclass(frozen=True)
class Outcome:
    status: int  # the exit code, or minus the signal
    output: str
    stage: Stage
    seconds: float
    value: Any = None
    limit: Literal["time", "memory"] | None = None


@dataclass
class _Child:
    pid: int
    owner: str
    uses: int = 0
    process: psutil.Process = field(init=False)

    def __post_init__(self) -> None:
        self.process = psutil.Process(self.pid)

    def family(self) -> list[psutil.Process]:
        try:
            return [self.process, *self.process.children(recursive=True)]
        except psutil.Error:
            return []

    def memory(self, alone: bool = False) -> int:
        total = 0
        for process in [self.process] if alone else self.family():
            with contextlib.suppress(psutil.Error):
                info = process.memory_info()
                total += info.rss - getattr(info, "shared", 0)  # libraries are not the trial's
        return total

    def kill(self) -> None:
        for process in self.family():  # also those that left its process group
            with contextlib.suppress(psutil.Error):
                process.kill()


class Worker:
    def __init__(self, host: Host, memory: int) -> None:
        self._memory = memory
        self._children: dict[str, _Child] = {}
        self._pipe, far_end = Pipe()
        self._scratch = tempfile.TemporaryDirectory(prefix="opspec-", ignore_cleanup_errors=True)
        try:
            self._server = subprocess.Popen(
                [host.python, "-u", _SERVER, str(far_end.fileno()), self._scratch.name],
                env=os.environ | dict(host.env),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=[far_end.fileno()],
                start_new_session=True,  # Ctrl-C goes to opspec alone, which then ends it in order
            )
        except OSError as error:
            raise Unavailable(f"cannot run {host.python}: {error.strerror}; check --python") from None
        finally:
            far_end.close()
        assert self._server.stdout
        self._stdout = self._server.stdout.fileno()
        os.set_blocking(self._stdout, False)

    @property
    def alive(self) -> bool:
        return self._server.poll() is None

    def run(self, job: Job) -> Outcome:
        child = self._children.get(job.lane)
        if child and (job.fresh or child.owner != job.owner or not _is_running(child.process)):
            self.retire(job.lane)
        request = {"lane": job.lane, "call": job.call, "arguments": job.arguments, "preload": job.preload}
        output, started = Output(), time.monotonic()
        try:
            self._pipe.send_bytes(json.dumps(request).encode())
            outcome = self._watch(job, output)
        except (EOFError, OSError):  # the server itself died, as it does of a broken import
            self.close(output)
            return Outcome(
                self._server.returncode or 1, output.text(), Stage.BUILD, time.monotonic() - started
            )
        if child := self._children.get(job.lane):
            child.uses += 1
            spoilt = job.fragile and outcome.status and outcome.stage in _IN_TARGET
            if spoilt or child.uses >= _CHILD_USES or child.memory(alone=True) > self._memory // 4:
                self.retire(job.lane)
        return outcome

    def _watch(self, job: Job, output: Output) -> Outcome:
        started = looked = time.monotonic()
        deadline, in_target = started + job.setup_timeout, False
        child, folder, looks = None, "", 0
        limit: Literal["time", "memory"] | None = None
        while True:
            ready = select.select([self._pipe.fileno(), self._stdout], [], [], _TICK)[0]
            self._drain(output)
            now = time.monotonic()
            if self._pipe.fileno() in ready:
                reply = json.loads(self._pipe.recv_bytes())
                if "pid" not in reply:
                    break
                child = self._children.get(job.lane) or _Child(reply["pid"], job.owner)
                self._children[job.lane], folder, started = child, reply["folder"], now
            if in_target != (output.stage in _IN_TARGET):
                in_target = not in_target
                deadline = now + (job.timeout if in_target else job.setup_timeout)
            if not limit and now - looked >= _TICK:
                looked, looks = now, looks + 1
                # Finding the child's own children reads all of /proc, so it is done less often.
                used = child.memory(alone=bool(looks % 8)) if child else 0
                limit = "time" if now > deadline else "memory" if used > self._memory else None
                if limit and not child:
                    raise EOFError
                if limit and child:
                    child.kill()
        self._drain(output)
        value = reply.get("value")
        if "status" in reply:
            del self._children[job.lane]
        status = reply.get("status", value.get("status", 0) if isinstance(value, dict) else 0)
        text = output.text().replace(f"{folder}/", "")
        return Outcome(status, text, output.stage, now - started, value, limit if status else None)

    def _drain(self, output: Output) -> None:
        """Reads what the pipe holds, and no more than that: a flood must not starve the limits."""
        with contextlib.suppress(BlockingIOError):
            output.feed(os.read(self._stdout, 1 << 20))

    def retire(self, lane: str) -> None:
        if child := self._children.pop(lane, None):
            child.kill()
            with contextlib.suppress(EOFError, OSError):
                self._pipe.send_bytes(json.dumps({"lane": lane}).encode())
                self._pipe.recv_bytes()
                self._drain(Output())

    def interrupt(self) -> None:
        """Ends every process. Safe to call from another thread than the one in `run`."""
        if self.alive:
            with contextlib.suppress(psutil.Error):
                for process in psutil.Process(self._server.pid).children(recursive=True):
                    with contextlib.suppress(OSError):
                        os.killpg(process.pid, signal.SIGKILL)
                    with contextlib.suppress(psutil.Error):
                        process.kill()
            self._server.kill()

    def close(self, output: Output | None = None) -> None:
        for child in list(self._children.values()):
            child.kill()
        self.interrupt()
        self._server.wait()
        if output and self._server.stdout and not self._server.stdout.closed:
            self._drain(output)
        for closable in (self._pipe, self._server.stdout):
            if closable:
                closable.close()
        self._scratch.cleanup()


def _is_running(process: psutil.Process) -> bool:
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
