"""What `explain` gives a target to work with, and what it gets back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from opspec.core.errors import OpspecError
from opspec.core.observation import Observation
from opspec.core.progress import Progress
from opspec.core.spec import Spec
from opspec.core.stage import Stage
from opspec.trial.lab import Lab


@dataclass(frozen=True)
class Inquiry:
    lab: Lab
    spec: Spec
    seen: Observation  # of the spec as it is
    folder: Path  # for dumps
    passes: Sequence[str]  # that the user asked to disable
    trial: Callable[[Spec, Stage | None], Observation]  # runs a spec, up to a stage
    progress: Progress
    errors: list[str] = field(default_factory=list)  # of the inquiry's own steps; the user is told of each

    @property
    def fails_to_compile(self) -> bool:
        return bool(self.seen.finding and self.seen.finding.stage is Stage.COMPILE)

    def with_options(self, options: Mapping[str, Any], until: Stage | None = None) -> Observation:
        changes = {("compile", "options", name): value for name, value in options.items()}
        return self.trial(self.spec.edit(dict(changes.items())), until)

    def fails_alike(self, seen: Observation) -> bool:
        """Whether a trial has the spec's own failure."""
        return bool(
            seen.finding and self.seen.finding and seen.finding.identity == self.seen.finding.identity
        )

    def error_of(self, seen: Observation) -> str | None:
        """What went wrong in a trial, other than what goes wrong in the spec anyway."""
        if seen.failure and not (self.seen.failure and seen.failure.identity == self.seen.failure.identity):
            return seen.failure.headline
        return seen.obstacle.reason if seen.obstacle and seen.obstacle != self.seen.obstacle else None

    def check(self, step: str, seen: Observation) -> None:
        """For a trial that only watches the compiler, and so should end as the spec does."""
        if error := self.error_of(seen):
            self.errors.append(f"{step} ended in another error: {error}")

    def refuse_passes(self) -> None:
        if self.passes:
            raise OpspecError("--disable names an XLA pass, so it needs target: xla")


@dataclass
class Diagnosis:
    failing_pass: str | None = None
    cured_without_passes: list[str] = field(default_factory=list)
    passes_tried: int = 0
    # Of torch.compile: the first of its backends that fails, and the part of it that the failure needs.
    backend: str | None = None
    subsystem: str | None = None
    lowering: str | None = None  # the one step of the subsystem: an op's lowering, a decomposition or a pass
