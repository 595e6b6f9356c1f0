"""What `bisect` found."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from packaging.version import Version

from opspec.core.verdict import Verdict, worst
from opspec.jobs.nearest_change import USABLE
from opspec.jobs.run import Result


class Step(NamedTuple):
    """Two releases with different verdicts, and no usable one between them."""

    before: Version
    after: Version
    confirmed: bool  # whether both gave the same verdicts again
    link: str | None  # to the commits between them
    companions: dict[str, tuple[str, str]]  # the other packages that differ, each with both versions


# By the verdicts before and after. `reproduced` is the failure that is followed, and `different` any other.
_WORDS = {
    (Verdict.PASSED, Verdict.REPRODUCED): "It broke",
    (Verdict.REPRODUCED, Verdict.PASSED): "It was fixed",
    (Verdict.DIFFERENT, Verdict.REPRODUCED): "Another failure became this one",
    (Verdict.REPRODUCED, Verdict.DIFFERENT): "This failure became another",
    (Verdict.PASSED, Verdict.DIFFERENT): "Another failure began",
    (Verdict.DIFFERENT, Verdict.PASSED): "Another failure ended",
}
_SAME = {
    Verdict.PASSED: "passes",
    Verdict.REPRODUCED: "fails in this way",
    Verdict.DIFFERENT: "fails in another way",
}


@dataclass
class Bisection:
    spec: str
    package: str
    releases: list[Version]  # all that could be tried, oldest first
    results: dict[Version, Result]  # of those that were
    steps: list[Step]  # the nearest to the installed release comes first
    installs: int  # environments that had to be built
    out: Path | None = None

    @property
    def step(self) -> Step | None:
        """Where the failure that is followed comes or goes."""
        return next((step for step in self.steps if Verdict.REPRODUCED in self._verdicts(step)), None)

    @property
    def change(self) -> str | None:
        if not self.step:
            return None
        return "broke" if self._verdicts(self.step)[1] is Verdict.REPRODUCED else "fixed"

    @property
    def before(self) -> str | None:
        return self.step and str(self.step.before)

    @property
    def after(self) -> str | None:
        return self.step and str(self.step.after)

    @property
    def tried(self) -> dict[str, Verdict]:
        return {str(release): result.verdict for release, result in self.results.items()}

    @property
    def exit_code(self) -> int:
        if self.step:
            return 0 if self.step.confirmed else 3
        if len(self._usable) > 1:
            return 1
        return worst(r.exit_code for r in self.results.values() if r.verdict not in USABLE)

    @property
    def _usable(self) -> list[Version]:
        return [release for release, result in self.results.items() if result.verdict in USABLE]

    def _verdicts(self, step: Step) -> tuple[Verdict, Verdict]:
        return self.results[step.before].verdict, self.results[step.after].verdict

    def sentences(self) -> list[str]:
        if self.steps:
            return [sentence for step in self.steps for sentence in self._about(step)]
        if not (usable := self._usable):
            return [f"No release of {self.package} that was tried can run the spec."]
        same = _SAME[self.results[usable[0]].verdict]
        if len(usable) == 1:
            return [
                f"It {same} on {self.package} {usable[0]}. No other release that was tried can run the spec."
            ]
        tried = f"the {len(usable)} usable releases of {self.package} that were tried"
        return [f"No change: it {same} on {tried}, from {usable[0]} to {usable[-1]}."]

    def _about(self, step: Step) -> list[str]:
        said = [f"{_WORDS[self._verdicts(step)]} between {self.package} {step.before} and {step.after}."]
        if not step.confirmed:
            said.append(
                "That is NOT confirmed: a second run gave another verdict, so the failure comes and goes."
            )
        if skipped := [str(release) for release in self.releases if step.before < release < step.after]:
            said.append(f"Between them, {', '.join(skipped)} cannot run the spec.")
        if moved := [f"{name} {old} to {new}" for name, (old, new) in step.companions.items()]:
            said.append(f"These changed with it: {', '.join(moved)}.")
        return said + [f"The changes: {step.link}"] * bool(step.link)

    def to_json(self) -> dict[str, Any]:
        steps = [
            step._asdict() | {"before": str(step.before), "after": str(step.after)} for step in self.steps
        ]
        return {
            "spec": self.spec,
            "package": self.package,
            "change": self.change,
            "before": self.before,
            "after": self.after,
            "tried": self.tried,
            "link": self.step and self.step.link,
            "steps": steps,
            "releases": len(self.releases),
            "installs": self.installs,
            "out": self.out and str(self.out),
        }
