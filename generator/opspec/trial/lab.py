"""The place where scripts run: an interpreter, its workers, and what is known of its toolchain."""

import os
import re
import shutil
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self, TypeVar

from opspec.core.hooks import Hook, Hooks
from opspec.core.script import Script
from opspec.inside import packages
from opspec.trial.head import Head, head_of
from opspec.trial.machine import Machine, Runner
from opspec.trial.preload import preload_for
from opspec.trial.remote import Answer, Remote
from opspec.trial.toolchain import Toolchain
from opspec.trial.worker import Host, Job, Outcome

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class Settings:
    python: str | None = None  # the interpreter for trials; default: the one that runs opspec
    memory: int | None = None  # bytes for one trial; default: a fair share of the machine's
    jobs: int | None = None  # default: one, or one for each worker of the cluster
    reset: str | None = None  # a command that resets the device after a hang or a crash
    cluster: str | None = None  # the address of a Dask scheduler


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

    def host(self, script: Script) -> Host:
        env = tuple(sorted(script.env.items()))
        return Host(str(script.python or self.python), env, script.case.framework, bool(script.device))

    def trial(
        self, script: Script, owner: str, timeout: float, fresh: bool = False, local: bool = False
    ) -> Outcome:
        job = replace(
            self._trial_job(script, owner), timeout=timeout, fresh=fresh and script.shared_as is None
        )
        return (self.machine if local else self._trials).run(job)

    def warm(self, script: Script) -> None:
        """Returns at once, and starts the server that trials of such scripts will need.

        If any spec's scripts may share a worker, that is started too, and runs the setup.
        """
        if script.device or self.settings.cluster:
            return
        job = self._trial_job(script, owner=f"nobody {script.preload} {script.packages}")
        once = script.once if script.shared_as is not None else ""
        text = script.text.partition(once)[0] + once if once else ""
        self.machine.prepare(
            replace(job, arguments=job.arguments | {"text": text, "once": once, "hooks": {}})
        )

    def _trial_job(self, script: Script, owner: str) -> Job:
        return Job(
            self.host(script),
            "script.run",
            _arguments(script) | {"once": script.once, "hooks": asdict(script.hooks)},
            lane="trial",
            owner=owner if script.shared_as is None else script.shared_as + repr(script.attachments),
            preload=preload_for(script),
            fragile=script.fragile,
            device=script.device,
        )

    def plain_run(self, script: Script, timeout: float) -> Outcome:
        """`python repro.py` in a new interpreter, which knows nothing of opspec."""
        head = head_of(script)
        arguments = _arguments(script) | {"in_head": head.covers}
        return self._trials.run(
            replace(self._plain_job(script, head, "run_plain", arguments), timeout=timeout)
        )

    def prepare_plain(self, script: Script) -> None:
        """Returns at once, and starts the interpreter for the next `plain_run` of a script with this head."""
        if not script.device and not self.settings.cluster:
            head = head_of(script)
            job = self._plain_job(script, head, "begin_plain", {"head": head.source, "early": head.early})
            self.machine.prepare(replace(job, is_head=True))

    def _plain_job(self, script: Script, head: Head, function: str, arguments: dict[str, Any]) -> Job:
        host = replace(self.host(script), env=(), bare=True)
        owner = f"{head.source}\n\n{head.early}"
        return Job(host, f"script.{function}", arguments, "plain", owner, device=script.device)

    def query(self, script: Script, question: Hook[R], beside: Script | None = None) -> Answer[R]:
        """Runs a script that stays off the target, then the hook. It shares the server of `beside`."""
        self.toolchain.require(*script.packages)
        hooks = Hooks(script.hooks.before, passed=question)
        job = Job(
            self.host(beside or script),
            "script.run",
            _arguments(script) | {"once": script.once, "hooks": asdict(hooks)},
            owner=_query_owner(script),
            preload=preload_for(beside or script),
            timeout=max(script.case.timeout, 120),
            fragile=script.case.framework == "torch",
        )
        outcome = self.machine.run(job)
        return Answer(None if outcome.status or not outcome.value else outcome.value["found"], outcome)

    def jaxlib(self, python: str | None = None) -> Remote:
        """For the functions that work on MLIR."""
        if not python:
            self.toolchain.require("jax")
        return Remote(self.machine, Host(python or self.python, (("JAX_PLATFORMS", "cpu"),), "jax"), ("jax",))

    def helper_files(self, script: Script) -> list[Path]:
        """The user's own files that the script reads or imports."""
        return list(script.attachments.values())

    def finds(self, module: str) -> bool:
        """Whether the interpreter for trials has this module."""
        if module not in self._found:
            self._found[module] = Remote(self.machine, Host(self.python)).value(packages.finds, module=module)
        return self._found[module]


def _arguments(script: Script) -> dict[str, Any]:
    files = {name: str(path) for name, path in script.attachments.items()}
    return {"text": script.text, "files": files}


def _query_owner(script: Script) -> str:
    """Most specs can share a child. One that brings modules or changes settings gets its own."""
    case = script.case
    text = f"{case.constructor} {case.call} {case.imports}"
    alone = script.attachments or re.search(
        r"config\.|\bset_|environ|backends|noqa", text + "".join(script.imports)
    )
    if case.grad and "torch_xla" in script.packages:  # autograd must not have run without it
        return f"{text} {script.attachments} backward"
    changed = [path.stat().st_mtime_ns for path in script.attachments.values()]
    return f"{case.folder} {changed} {re.sub(r'[0-9]+', '', text)}" if alone else ""
