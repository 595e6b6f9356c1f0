"""The place where scripts run: an interpreter, its workers, and what is known of its toolchain."""

import os
import shutil
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self, TypeVar

from opspec.core.hooks import Hook
from opspec.core.script import Script
from opspec.inside import packages
from opspec.trial.helpers import HelperFinder
from opspec.trial.machine import Machine, Runner
from opspec.trial.remote import Answer, Remote
from opspec.trial.script_jobs import ScriptJobs
from opspec.trial.toolchain import Toolchain
from opspec.trial.worker import Host, Outcome

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class Settings:
    python: str | None = None  # the interpreter for trials; default: the one that runs opspec
    memory: int | None = None  # bytes for one trial; default: a fair share of the machine's
    jobs: int | None = None  # default: one, or one for each worker of the cluster
    reset: str | None = None  # a command that resets the device after a hang or a crash
    cluster: str | None = None  # the address of a Dask scheduler


def default_jobs() -> int:
    """For a job with work for any number of workers. Each costs a start-up of the framework."""
    return min(os.cpu_count() or 1, 8)


class Lab:
    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings = settings or Settings()
        python = os.path.expanduser(settings.python or sys.executable)
        python = os.path.join(python, "bin", "python") if os.path.isdir(python) else python
        # Not resolved: a virtual environment's python is a link that must be called by its own name.
        self.python = os.path.abspath(shutil.which(python) or python)
        self.jobs = settings.jobs or 1
        self.machine = Machine(settings.memory, settings.reset, self.jobs)
        self._trials: Runner = self.machine
        if settings.cluster:
            from opspec.trial.cluster import Cluster

            self._trials = cluster = Cluster(settings.cluster, settings.memory, settings.reset)
            self.jobs = settings.jobs or max(cluster.workers, 1)
        self._pool: ThreadPoolExecutor | None = None
        self._lock = threading.Lock()
        self._found: dict[str, bool] = {}
        self._interpreter = Remote(self.machine, Host(self.python, bare=True))
        self._helpers = HelperFinder(self._interpreter)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(wait=False, cancel_futures=True)
        self.machine.close()
        if self._trials is not self.machine:
            self._trials.close()

    @cached_property
    def toolchain(self) -> Toolchain:
        with self._lock:
            return Toolchain.find(self.machine, self.python)

    def map(self, function: Callable[[T], R], items: Iterable[T], ahead: int = 64) -> Iterator[R]:
        """In order, on as many threads as there are jobs."""
        if self.jobs == 1:
            yield from map(function, items)
            return
        self._pool = self._pool or ThreadPoolExecutor(self.jobs)
        running: deque[Future[R]] = deque()
        for item in items:  # taken as they are needed, since a campaign's have no end
            running.append(self._pool.submit(function, item))
            while running and (running[0].done() or len(running) >= ahead * self.jobs):
                yield running.popleft().result()
        while running:
            yield running.popleft().result()

    def trial(
        self, script: Script, owner: str, timeout: float, fresh: bool = False, local: bool = False
    ) -> Outcome:
        """Any number of threads may call it at once, also with one owner."""
        job = self._jobs_of(script).trial(owner)
        job = replace(job, timeout=timeout, fresh=fresh and script.shared_as is None)
        return (self.machine if local else self._trials).run(job)

    def warm(self, script: Script) -> None:
        """Starts, in the background, the server that trials of such scripts will need.

        If any spec's scripts may share a worker, that is started too, and runs the setup.
        """
        if not script.device and not self.settings.cluster:
            self.machine.prepare(self._jobs_of(script).warm_up())

    def plain_run(self, script: Script, timeout: float) -> Outcome:
        """`python repro.py` in a new interpreter, which knows nothing of opspec."""
        return self._trials.run(replace(self._jobs_of(script).plain(), timeout=timeout))

    def prepare_plain(self, script: Script) -> None:
        """Starts, in the background, the interpreter for the next `plain_run` of a script with this head."""
        if not script.device and not self.settings.cluster:
            self.machine.prepare(self._jobs_of(script).head_of_plain())

    def query(self, script: Script, question: Hook[R], beside: Script | None = None) -> Answer[R]:
        """Runs a script that stays off the target, then the hook. It shares the server of `beside`."""
        self.toolchain.require(*script.packages)
        outcome = self.machine.run(self._jobs_of(script).query(question, self._jobs_of(beside or script)))
        return Answer(None if outcome.status or not outcome.value else outcome.value["found"], outcome)

    def host(self, script: Script) -> Host:
        """Where the script's trials run, for a call that should share their server."""
        return self._jobs_of(script).host

    def _jobs_of(self, script: Script) -> ScriptJobs:
        return ScriptJobs(script, str(script.python or self.python), self._helpers.of(script))

    def jaxlib(self, python: str | None = None) -> Remote:
        """For the functions that work on MLIR."""
        if not python:
            self.toolchain.require("jax")
        return Remote(self.machine, Host(python or self.python, (("JAX_PLATFORMS", "cpu"),), "jax"), ("jax",))

    def helper_files(self, script: Script) -> list[Path]:
        """The files that the script reads or imports and that the user may edit, wherever they lie."""
        helpers = self._helpers.of(script)
        return [*helpers.files, *helpers.source_trees]

    def temporary_folder(self) -> tempfile.TemporaryDirectory[str]:
        """One that is removed even if opspec is killed."""
        inside = self.machine.scratch(self._interpreter.host)
        return tempfile.TemporaryDirectory(dir=inside, ignore_cleanup_errors=True)

    def finds(self, module: str) -> bool:
        """Whether the interpreter for trials has this module."""
        if module not in self._found:
            self._found[module] = self._interpreter.value(packages.finds, module=module)
        return self._found[module]
