"""What a campaign has tried and found."""

from collections import Counter
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from opspec.core.observation import Observation
from opspec.core.spec import Spec
from opspec.core.verdict import worst
from opspec.experiment.experiment import Experiment
from opspec.jobs.causes import Category
from opspec.jobs.findings import Finding, Shelf
from opspec.jobs.run import Result
from opspec.reduce.numbers.space import Point, Space

FELL_BACK = "fell back"


@dataclass(eq=False)
class Subject:
    """A spec, or an op of a catalogue."""

    name: str
    counts: Counter[str] = field(default_factory=Counter)  # "passed", "failed", FELL_BACK or a verdict
    note: str = ""  # why a case of it said nothing of the compiler
    # The rest is for a spec only.
    spec: Spec | None = None
    own: Observation | None = None
    space: Space | None = None
    samples: list[tuple[Point, str]] = field(default_factory=list)  # with a signature in place of "failed"

    @property
    def status(self) -> str:
        return next((label for label in ("failed", "passed", FELL_BACK) if self.counts[label]), "not reached")


@dataclass(frozen=True)
class Drawn:
    """One case."""

    experiment: Experiment
    spec: Spec
    subjects: Sequence[Subject]  # several for a chain
    point: Point = ()
    kinds: Sequence[str] = ()  # of the changes that made it from a seed
    leaves_values_open: bool = False
    is_chain: bool = False


@dataclass(frozen=True)
class CampaignFinding(Finding):
    ops: list[str] = field(default_factory=list)  # the subjects that it affects; it grows until the end

    @property
    def category(self) -> Category:
        assert self.result.failure
        return Category.of(self.result.failure)

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"category": self.category, "ops": self.ops}


@dataclass
class Campaign:
    out: Path
    seed: int
    catalog: str | None = None
    counts: Counter[str] = field(default_factory=Counter)
    subjects: list[Subject] = field(default_factory=list)
    findings: list[CampaignFinding] = field(default_factory=list)
    known: dict[str, list[str]] = field(default_factory=dict)  # of each known spec that showed: the subjects
    refused: list[Result] = field(default_factory=list)  # specs that could not be fuzzed
    seconds: float = 0

    @property
    def statuses(self) -> Counter[str]:
        return Counter(subject.status for subject in self.subjects)

    @property
    def exit_code(self) -> int:
        codes = [(1 if finding.confirmed else 3) for finding in self.findings if finding.new]
        if self.catalog:
            is_blind = not self.counts["passed"] and not self.counts["failed"]
        else:
            is_blind = any(s.counts and s.counts.keys() <= {"inconclusive", FELL_BACK} for s in self.subjects)
        return worst([*codes, 3 * is_blind, *(result.exit_code for result in self.refused)])


class CampaignShelf(Protocol):
    """Where a campaign puts its results. `report/` makes it a folder."""

    path: Path

    def opened(self) -> AbstractContextManager[None]: ...

    def shelf(self, name: Path, source: Spec | str) -> Shelf:
        """For one finding near that spec, or in the catalogue of that name."""

    def keep(self, campaign: Campaign) -> None: ...
