"""The place where scripts run: an interpreter, its workers, and what is known of its toolchain."""

import os
import re
import shutil
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self, TypeVar

from opspec.core.hooks import Hook, Hooks
from opspec.core.script import Script
from opspec.inside import packages
from opspec.trial.machine import Machine, Runner
from opspec.trial.remote import Answer, Remote
from opspec.trial.toolchain import Toolchain
from opspec.trial.worker import Host, Job, Outcome

T = TypeVar("T")
R = TypeVar("R")

# Known to run no op while they are imported, which would make every later fork hang.
_PRELOADED = (
    "numpy",
    "torch",
    "torch_xla",
    "jax",
    "flax",
    "transformers",
    "diffusers",
    "torchvision",
    "timm",
)


@dataclass(frozen=True)
class Settings:
    python: str | None = None  # the interpreter for trials; default: the one that runs opspec
    memory: int | None = None  # bytes for one trial; default: a fair share of the machine's
    jobs: int | None = None  # default: one, or one for each worker of the cluster
    reset: str | None = None  # a command that resets the device after a hang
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
        """In order, on as many threads as there are jobs. Each thread has its own workers."""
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
        return Host(
            str(script.python or self.python),
            env,
            f"{script.case.framework} {script.device and script.device.kind}",
        )

    def trial(
        self, script: Script, owner: str, timeout: float, fresh: bool = False, local: bool = False
    ) -> Outcome:
        job = Job(
            self.host(script),
            "script.run",
            _arguments(script) | {"once": script.once, "hooks": asdict(script.hooks)},
            lane="trial",
            owner=owner if script.shared_as is None else script.shared_as + repr(script.attachments),
            preload=_preload(script),
            timeout=timeout,
            fresh=fresh and script.shared_as is None,
            fragile=script.fragile,
            device=script.device,
        )
        return (self.machine if local else self._trials).run(job)

    def plain_run(self, script: Script, timeout: float) -> Outcome:
        """`python repro.py` in a new process, with nothing prepared."""
        host = Host(str(script.python or self.python))
        job = Job(
            host, "script.run_plain", _arguments(script), "trial", timeout=timeout, device=script.device
        )
        return self._trials.run(job)

    def query(self, script: Script, question: Hook[R], beside: Script | None = None) -> Answer[R]:
        """Runs a script that stays off the target, then the hook. It shares the server of `beside`."""
        self.toolchain.require(*script.packages)
        hooks = Hooks(script.hooks.before, passed=question)
        job = Job(
            self.host(beside or script),
            "script.run",
            _arguments(script) | {"once": script.once, "hooks": asdict(hooks)},
            owner=_query_owner(script),
            preload=_preload(beside or script),
            timeout=max(script.case.timeout, 120),
            fragile=script.case.framework == "torch",
        )
        outcome = self.machine.run(job)
        return Answer(None if outcome.status else outcome.value["found"], outcome)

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
    return {"text": script.text, "files": files, "private_tmp": script.private_tmp}


def _preload(script: Script) -> tuple[str, ...]:
    names = [
        name for name in _PRELOADED if name in script.packages and f"{name}.py" not in script.attachments
    ]
    names += script.preload
    if "flax" in names:
        names.append("flax.nnx")
    # These load a model's code only when its class is named, which takes seconds.
    return (*names, *re.findall(r"\b(?:transformers|diffusers)\.[A-Z]\w+", script.case.constructor or ""))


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
