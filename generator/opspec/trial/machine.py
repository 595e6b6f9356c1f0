"""Runs jobs on this machine, for any number of threads."""

import contextlib
import os
import threading
from typing import Protocol

import psutil

from opspec.core.errors import Unavailable
from opspec.trial.device_lock import Hardware
from opspec.trial.device_turns import DeviceTurns
from opspec.trial.pool import Closed, Pool
from opspec.trial.worker import Host, Job, Outcome


class Runner(Protocol):
    def run(self, job: Job) -> Outcome: ...

    def close(self) -> None: ...


class Machine:
    def __init__(self, memory: int | None = None, reset: str | None = None, jobs: int = 1) -> None:
        self.memory = memory or psutil.virtual_memory().total // (jobs + 1)
        self._reset = reset
        self._pool = Pool(self.memory, jobs)
        self._devices: dict[Hardware, DeviceTurns] = {}
        self._preparing: dict[object, threading.Thread] = {}  # by berth
        self._guard = threading.Lock()

    def run(self, job: Job) -> Outcome:
        if job.device:
            return self._turns(Hardware.of(job.device, os.environ | dict(job.host.env))).run(job)
        with self._guard:
            preparing = self._preparing.pop(job.berth, None)
        if preparing:  # that worker will be ready before a new one could be
            preparing.join()
        return self._pool.run(job)[0]

    def prepare(self, job: Job) -> None:
        """Runs the job in the background, for the sake of the warm worker that it leaves in its berth."""

        def run() -> None:
            with contextlib.suppress(Closed, Unavailable):  # the job that needs the worker will say why
                self._pool.run(job)

        with self._guard:
            earlier = self._preparing.get(job.berth)
            if not (earlier and earlier.is_alive()) and not self._pool.has_idle(job):
                self._preparing[job.berth] = threading.Thread(target=run, daemon=True)
                self._preparing[job.berth].start()

    def scratch(self, host: Host) -> str:
        """The temporary folder of the host's server."""
        return self._pool.scratch(host)

    def _turns(self, hardware: Hardware) -> DeviceTurns:
        with self._guard:
            if hardware not in self._devices:
                self._devices[hardware] = DeviceTurns(hardware, self._pool, self._reset)
            return self._devices[hardware]

    def close(self) -> None:
        self._pool.interrupt()
        for turns in list(self._devices.values()):
            turns.close()
        self._pool.close()
