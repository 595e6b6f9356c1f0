"""What one trial showed, whatever was expected of it."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

from opspec.core.failure import Failure, Kind
from opspec.core.stage import Stage
from opspec.core.untraced import Untraced
from opspec.core.verdict import Verdict


class Obstacle(NamedTuple):
    """Why a trial says nothing about the target."""

    verdict: Verdict  # inconclusive, invalid or unavailable
    reason: str


@dataclass(frozen=True)
class Observation:
    ran_on: str
    seconds: float = 0
    failure: Failure | None = None
    obstacle: Obstacle | None = None
    aside: str = ""  # what a stand-in for a device could not do, or did that means nothing
    log: str = field(default="", repr=False, compare=False)
    untested: str = ""  # if set, the op was compiled but not really run, and this says why
    untraced: Untraced | None = None  # with an obstacle: the op that could not be turned into IR

    @property
    def clean(self) -> bool:
        return not self.failure and not self.obstacle

    @property
    def finding(self) -> Failure | None:
        """The failure, if it is the target's."""
        return None if self.obstacle else self.failure

    @property
    def reached_target(self) -> bool:
        return not self.failure or self.failure.stage.position > Stage.TRACE.position

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"log": "", "untraced": None}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Observation":
        failure, obstacle = data["failure"], data["obstacle"]
        if failure:
            failure = Failure(**failure | {"kind": Kind(failure["kind"]), "stage": Stage(failure["stage"])})
        obstacle = obstacle and Obstacle(Verdict(obstacle[0]), obstacle[1])
        return replace(cls(**data), failure=failure, obstacle=obstacle)
