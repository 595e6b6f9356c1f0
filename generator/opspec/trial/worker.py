"""A worker: one child of a fork server. opspec sends it a job, and holds the job to its limits."""

import contextlib
import json
import os
import signal
import threading
import time
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from typing import Any, Literal

import psutil

from opspec.core.script import Device
from opspec.core.stage import Stage
from opspec.trial.output import Output

_TICK = 0.03  # between looks at memory: a process fills about 100 MB in this time
_SETUP_SECONDS = 900  # imports, a download from the hub and the reference are not the target's time
_IN_TARGET = (Stage.TRACE, Stage.COMPILE, Stage.RUN)
_USES = 500  # compilers keep caches that no reset empties
_END_SECONDS = 40  # longer than the keeper takes; a process stuck in a driver may never end

Limit = Literal["time", "memory"]


@dataclass(frozen=True)
class Host:
    """What chooses a server: these must be settled before the framework is imported."""

    python: str
    env: tuple[tuple[str, str], ...] = ()
    framework: str = ""
    bare: bool = False  # whether the server imports no framework, and so costs little to keep
    edited: int = 0  # when a package that it imports from a source tree was last edited


@dataclass(frozen=True)
class Job:
    host: Host
    call: str  # module.function in opspec.inside
    arguments: dict[str, Any]
    lane: str = "query"  # the kind of work; a worker does one kind
    owner: str = ""  # a worker serves one owner, so that no spec's code leaks into another's trial
    preload: tuple[str, ...] = ()
    timeout: float = _SETUP_SECONDS
    setup_timeout: float = _SETUP_SECONDS
    fresh: bool = False  # needs a worker that has served nothing
    fragile: bool = False  # an exception in the target retires the worker
    device: Device | None = None
    is_head: bool = False  # the worker's next job goes on from it, and gets its output too

    @property
    def berth(self) -> tuple[Host, str, str]:
        """Jobs with the same berth may follow each other in one worker."""
        return self.host, self.lane, self.owner


@dataclass(frozen=True)
class Outcome:
    status: int  # the exit code, or minus the signal
    output: str
    stage: Stage
    seconds: float
    value: Any = None
    limit: Limit | None = None


class Worker:
    def __init__(
        self,
        job: Job,
        memory: int,
        lifeline: Connection,
        calls: Connection,
        stdout: int,
        pid: int,
        folder: str,
    ) -> None:
        """The lifeline leads to the child's keeper (inside/keeper.py)."""
        self.berth, self.device = job.berth, job.device
        self.status: int | None = None  # once the process has ended
        self.spent = False  # whether it must serve no further job
        self._memory, self._pid, self._folder = memory, pid, folder
        self._lifeline, self._calls = lifeline, calls
        self._stdout = open(stdout, "rb", buffering=0)  # noqa: SIM115
        os.set_blocking(stdout, False)
        self._output, self._uses = Output(), 0
        self._ending = threading.Lock()
        self._descendants: list[psutil.Process] = []  # the keeper misses those that left the process group

    @property
    def usable(self) -> bool:
        return not self.spent and self.status is None and not self._lifeline.poll()

    def run(self, job: Job) -> Outcome | None:
        """None if the child declines, because only a new one would run the job faithfully."""
        started = time.monotonic()
        with contextlib.suppress(OSError):  # if it has died, its keeper says how
            self._calls.send_bytes(json.dumps({"call": job.call, "arguments": job.arguments}).encode())
        reply, limit = self._watch(job)
        seconds = time.monotonic() - started
        if limit:
            self._end()
        self._drain()
        if reply.get("declined"):
            self.spent = True
            return None
        output, value = self._output, reply.get("value")
        self._output = output if job.is_head else Output()
        report = value if isinstance(value, dict) else {}
        status = -signal.SIGKILL if limit else report.get("status", 0) if reply else self.status or 0
        self._uses += 1
        self.spent = bool(
            report.get("left_traces")
            or (job.fragile and status and output.stage in _IN_TARGET)
            or self._uses >= _USES
            or self._memory_used(alone=True) > self._memory // 4
        )
        text = output.text().replace(f"{self._folder}/", "")
        return Outcome(int(status), text, output.stage, seconds, value, limit)

    def _watch(self, job: Job) -> tuple[dict[str, Any], Limit | None]:
        """Waits for the child's reply, for its end, or for it to pass a limit."""
        looked = time.monotonic()
        deadline, in_target, looks = looked + job.setup_timeout, False, 0
        sources: list[Any] = [self._calls, self._lifeline, self._stdout]
        while True:
            ready: list[Any] = wait(sources, _TICK)
            if self._stdout in ready and not self._drain():
                sources.remove(self._stdout)
            if self._calls in ready:
                try:
                    return json.loads(self._calls.recv_bytes()), None
                except (EOFError, OSError):  # it has died, or become a plain `python repro.py`
                    sources.remove(self._calls)
            if self._lifeline in ready:
                self._read_status()
                return {}, None
            now = time.monotonic()
            if in_target != (self._output.stage in _IN_TARGET):
                in_target = not in_target
                deadline = now + (job.timeout if in_target else job.setup_timeout)
            if now > deadline:
                return {}, "time"
            if now - looked >= _TICK:
                looked, looks = now, looks + 1
                # Finding the child's own children reads all of /proc, so it is done less often.
                if self._memory_used(alone=bool(looks % 8)) > self._memory:
                    return {}, "memory"

    def _drain(self) -> bool:
        """Reads once, so that a flood cannot starve the limits. False at the pipe's end."""
        chunk = self._stdout.read(1 << 20)
        self._output.feed(chunk or b"")
        return chunk != b""

    def _read_status(self) -> None:
        try:
            self.status = json.loads(self._lifeline.recv_bytes())["status"]
        except (EOFError, OSError):  # the keeper was killed from outside
            _kill(self._family())
            self.status = -signal.SIGKILL

    def _family(self, alone: bool = False) -> list[psutil.Process]:
        if self.status is not None:  # its number may be another process's by now
            return []
        try:
            process = psutil.Process(self._pid)
            return [process, *([] if alone else process.children(recursive=True))]
        except psutil.Error:
            return []

    def _memory_used(self, alone: bool) -> int:
        total = 0
        for process in self._family(alone):
            with contextlib.suppress(psutil.Error):
                info = process.memory_info()
                total += info.rss - getattr(info, "shared", 0)  # libraries are not the trial's
        return total

    def interrupt(self) -> None:
        """Has the child ended. Safe to call from another thread than the one in `run`."""
        with self._ending, contextlib.suppress(OSError):
            self._descendants += self._family()[1:]
            self._lifeline.send_bytes(b"end")

    def _end(self) -> None:
        if self.status is not None:
            return
        self.interrupt()
        self._calls.close()
        deadline = time.monotonic() + _END_SECONDS
        while not self._lifeline.poll(_TICK) and time.monotonic() < deadline:
            self._drain()  # a full pipe would keep it from shutting down
        if self._lifeline.poll():
            self._read_status()
        else:
            self.status = -signal.SIGKILL

    def close(self) -> None:
        self._end()
        _kill(self._descendants)
        with self._ending:
            for end in (self._calls, self._lifeline, self._stdout):
                end.close()


def _kill(processes: list[psutil.Process]) -> None:
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.kill()
