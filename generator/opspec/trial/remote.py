"""Typed calls of `opspec.inside` in the user's interpreter."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, ParamSpec, TypeVar, cast

from opspec.core.errors import Unavailable
from opspec.core.hooks import name_of
from opspec.trial.machine import Runner
from opspec.trial.worker import Host, Job, Outcome

P = ParamSpec("P")
R = TypeVar("R")


@dataclass(frozen=True)
class Answer(Generic[R]):
    value: R | None  # None if the call failed
    outcome: Outcome

    @property
    def last_words(self) -> str:
        return (self.outcome.output.strip().splitlines() or [f"status {self.outcome.status}"])[-1]


@dataclass(frozen=True)
class Remote:
    """Arguments must be given by name. They and the result travel as JSON."""

    runner: Runner
    host: Host
    preload: tuple[str, ...] = ()

    def call(self, function: Callable[P, R], /, *_: P.args, **arguments: P.kwargs) -> Answer[R]:
        job = Job(self.host, name_of(function), arguments, lane="call", preload=self.preload, timeout=600)
        outcome = self.runner.run(job)
        return Answer(outcome.value, outcome)

    def value(self, function: Callable[P, R], /, *_: P.args, **arguments: P.kwargs) -> R:
        """For a call that fails only if the toolchain is broken."""
        answer = self.call(function, *_, **arguments)
        if answer.outcome.status:
            raise Unavailable(f"{name_of(function)} failed in {self.host.python}: {answer.last_words}")
        return cast(R, answer.value)
