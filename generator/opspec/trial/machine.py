"""The workers of one machine, shared between threads, with one trial at a time on each device."""

import contextlib
import fcntl
import os
import re
import shlex
import subprocess
import tempfile
import threading
from collections import defaultdict
from pathlib import Path
from typing import IO, Protocol

import psutil

from opspec.core.errors import Unavailable
from opspec.trial.worker import Host, Job, Outcome, Worker

_SERVERS = 8  # kept warm for each thread: one for each target of a corpus, at up to half a gigabyte


class Runner(Protocol):
    def run(self, job: Job) -> Outcome: ...

    def close(self) -> None: ...


class Closed(BaseException):
    """The run is over, so a thread's work ends here. Not an Exception: nothing may catch it."""


class Machine:
    def __init__(self, memory: int | None = None, reset: str | None = None, jobs: int = 1) -> None:
        self.memory = memory or psutil.virtual_memory().total // (jobs + 1)
        self._reset = reset
        self._workers: dict[object, dict[Host, Worker]] = defaultdict(dict)  # by thread, or by device
        self._turns: dict[object, threading.Lock] = defaultdict(threading.Lock)
        self._claims: dict[str, IO[str]] = {}
        self._guard = threading.Lock()
        self._closed = False

    def run(self, job: Job) -> Outcome:
        env = os.environ | dict(job.host.env)
        device = job.device and job.device.kind + env.get(job.device.visible, "")
        user = device or threading.get_ident()
        with self._guard:
            turn = self._turns[user]
        with turn:
            if device:
                self._claim(device, job.host)
            outcome = self._worker(user, job.host).run(job)
            if self._closed:
                raise Closed
            stuck = job.device and job.device.stuck and re.search(job.device.stuck, outcome.output)
            if device and (outcome.limit == "time" or (outcome.status and stuck)):
                self._reset_device(device)
        return outcome

    def _worker(self, user: object, host: Host) -> Worker:
        with self._guard:
            if self._closed:
                raise Closed
            workers = self._workers[user]
            worker = workers.pop(host, None)
            if len(workers) >= _SERVERS:
                workers.pop(next(iter(workers))).close()
            workers[host] = worker if worker and worker.alive else Worker(host, self.memory)
            return workers[host]

    def _claim(self, device: str, host: Host) -> None:
        """A warm child keeps its device open, so the claim lasts as long as this machine does."""
        if device not in self._claims:
            path = Path(tempfile.gettempdir(), f"opspec-{re.sub(r'[^A-Za-z0-9]', '_', device)}.lock")
            with contextlib.suppress(PermissionError):  # another user's file serves as well
                path.touch()
            self._claims[device] = path.open()
            fcntl.flock(self._claims[device], fcntl.LOCK_EX)
        self._release(device, keep=host)

    def _release(self, device: str, keep: Host | None = None) -> None:
        for host, worker in self._workers[device].items():
            if host != keep:
                worker.retire("trial")

    def _reset_device(self, device: str) -> None:
        self._release(device)
        if not self._reset:
            return
        try:
            subprocess.run(shlex.split(self._reset), check=True, capture_output=True, timeout=600)
        except (OSError, ValueError, subprocess.SubprocessError) as error:
            raise Unavailable(f"the device hung, and the reset command failed: {error}") from None

    def close(self) -> None:
        with self._guard:
            self._closed = True
            by_user = {user: list(workers.values()) for user, workers in self._workers.items()}
        for workers in by_user.values():
            for worker in workers:
                worker.interrupt()
        for user, workers in by_user.items():
            # A thread still in a trial sees its server die and leaves; one that waits for a claim may not.
            has_turn = self._turns[user].acquire(timeout=2)
            for worker in workers:
                worker.close()
            if has_turn:
                self._turns[user].release()
        for claim in self._claims.values():
            claim.close()
