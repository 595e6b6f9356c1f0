"""The place where scripts run: an interpreter, its workers, and what is known of its toolchain."""

import os
import re
import shutil
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, TypeVar

from opspec.errors import Unavailable
from opspec.render import targets
from opspec.render.script import Script
from opspec.trial.machine import Machine, Runner
from opspec.trial.toolchain import Toolchain
from opspec.trial.worker import Host, Job, Outcome

T = TypeVar("T")
R = TypeVar("R")
Hooks = dict[str, tuple[str, dict[str, Any]]]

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
        return Host(str(script.python or self.python), env, f"{script.case.framework} {script.device or ''}")

    def trial(
        self,
        script: Script,
        hooks: Hooks,
        owner: str,
        timeout: float,
        fresh: bool = False,
        local: bool = False,
    ) -> Outcome:
        job = Job(
            self.host(script),
            "script.run",
            _arguments(script) | {"once": script.once, "hooks": hooks},
            lane="trial",
            owner=owner,
            preload=_preload(script),
            timeout=timeout,
            fresh=fresh,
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

    def query(self, script: Script, hooks: Hooks) -> Outcome:
        """Runs a script that stays off the target, where it can on the server of the case's trials."""
        self.toolchain.require(*script.packages)
        shared = targets.repro(script.case)
        if shared.device:
            shared = targets.export_only(script.case) if script.case.target == "tt" else script
        job = Job(
            self.host(shared),
            "script.run",
            _arguments(script) | {"once": script.once, "hooks": hooks},
            owner=_query_owner(script),
            preload=_preload(shared),
            timeout=max(script.case.timeout, 120),
            fragile=script.case.framework == "torch",
        )
        return self.machine.run(job)

    def call(self, function: str, python: str | None = None, **arguments: Any) -> Outcome:
        """Calls a function of opspec.inside that works on MLIR with jaxlib."""
        if not python:
            self.toolchain.require("jax")
        host = Host(python or self.python, (("JAX_PLATFORMS", "cpu"),), "jax")
        return self.machine.run(Job(host, function, arguments, lane="mlir", preload=("jax",), timeout=600))

    def value(self, function: str, python: str | None = None, **arguments: Any) -> Any:
        outcome = self.call(function, python, **arguments)
        if outcome.status:
            last = (outcome.output.strip().splitlines() or [f"status {outcome.status}"])[-1]
            raise Unavailable(f"jaxlib could not work on the MLIR: {last}")
        return outcome.value


def _arguments(script: Script) -> dict[str, Any]:
    files = {name: str(path) for name, path in script.attachments.items()}
    return {"text": script.text, "files": files, "private_tmp": script.private_tmp}


def _preload(script: Script) -> tuple[str, ...]:
    names = [
        name for name in _PRELOADED if name in script.packages and f"{name}.py" not in script.attachments
    ]
    if "torch.compile" in script.text:
        names += ["torch._dynamo.backends.torchxla" if "torch_xla" in names else "torch._inductor.compile_fx"]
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
