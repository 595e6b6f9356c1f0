"""`run`: each spec's verdict."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from opspec.core.case import bind
from opspec.core.errors import SpecError, Unavailable
from opspec.core.failure import Failure
from opspec.core.judge import judge
from opspec.core.messages import SIGNATURE_VERSION
from opspec.core.observation import Observation
from opspec.core.spec import Spec
from opspec.core.stage import Stage
from opspec.core.verdict import Verdict
from opspec.experiment.experiment import Experiment
from opspec.sources.specs.load import Loaded
from opspec.trial.lab import Lab


@dataclass(frozen=True)
class Result:
    spec: str
    verdict: Verdict
    exit_code: int  # 0 if the verdict is the expected one
    failure: Failure | None = None
    ran_on: str | None = None
    seconds: float = 0
    reason: str = ""
    expects_pass: bool = False
    log: str = field(default="", repr=False)
    untested: str = ""  # see Observation
    failed_before: bool = False  # in the earlier run that this one is compared with

    @classmethod
    def of(cls, spec: Spec, seen: Observation) -> "Result":
        expect = bind(spec).expect
        verdict, reason = judge(expect, seen)
        code, ran_on = verdict.exit_code(expect.passes), seen.ran_on or None
        return cls(
            spec.label,
            verdict,
            code,
            seen.failure,
            ran_on,
            seen.seconds,
            reason,
            expect.passes,
            seen.log,
            seen.untested,
        )

    @classmethod
    def refused(cls, spec: str | Path, error: Exception | str) -> "Result":
        return cls(
            str(spec),
            Verdict.UNAVAILABLE if isinstance(error, Unavailable) else Verdict.INVALID,
            2,
            reason=str(error),
        )

    @property
    def status(self) -> str:
        """The verdict in the words of a regression suite."""
        if self.verdict is Verdict.PASSED:
            if self.untested:
                return "compiles"
            # Without an earlier failure, the spec may simply never have shown its bug here.
            return "fixed" if self.failed_before else "passing" if self.expects_pass else "not reproduced"
        different = "newly failing" if self.expects_pass else "failing differently"
        return {"reproduced": "still failing", "different": different}.get(self.verdict, self.verdict.value)

    @property
    def details(self) -> list[str]:
        shown = self.failure and self.verdict in (Verdict.REPRODUCED, Verdict.DIFFERENT)
        return list(filter(None, [self.failure.headline if self.failure and shown else "", self.reason]))

    @property
    def summary(self) -> str:
        return "; ".join([self.status, *self.details])

    def to_json(self) -> dict[str, Any]:
        failure = self.failure and {
            "kind": self.failure.kind,
            "stage": "build" if self.failure.stage is Stage.TRACE else self.failure.stage,
            "signature": self.failure.signature,
            "signature_version": SIGNATURE_VERSION,
            "signal": self.failure.signal,
            "message": self.failure.headline,
        }
        return {
            "spec": self.spec,
            "verdict": self.verdict,
            "status": self.status,
            "failure": failure,
            "ran_on": self.ran_on,
            "seconds": round(self.seconds, 3),
            "reason": self.reason or None,
        }


def run(lab: Lab, spec: Spec) -> Result:
    try:
        experiment = Experiment(lab, spec)
        return Result.of(spec, experiment.examine(experiment.spec))
    except (SpecError, Unavailable) as error:
        return Result.refused(spec.label, error)


def run_all(lab: Lab, files: Iterable[Loaded]) -> Iterator[Result]:
    def one(item: Spec | Loaded) -> Result:
        return run(lab, item) if isinstance(item, Spec) else Result.refused(item.path, item.error or "")

    items: list[Spec | Loaded] = []
    for loaded in files:
        items += loaded.specs if loaded.specs else [loaded]
    return lab.map(one, items)
