"""What the trials of a search say about the failure, beyond its smallest case."""

from dataclasses import asdict, dataclass, field
from typing import Any

from opspec.reduce.numbers import fit
from opspec.reduce.numbers.history import History
from opspec.reduce.numbers.minimize import nearest_pass
from opspec.reduce.numbers.space import Point


@dataclass(frozen=True)
class Insight:
    nearest_pass: dict[str, int] | None = None  # the numbers that differ from the result
    does_not_matter: list[str] = field(default_factory=list)
    flaky_rate: float | None = None
    flaky_runs: int | None = None
    rule: str | None = None

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def sentences(self) -> list[str]:
        said = []
        if self.flaky_rate is not None:
            said.append(
                f"Flaky: a failing case failed again in {self.flaky_rate:.0%} of {self.flaky_runs} runs."
            )
        if self.nearest_pass:
            said.append(f"It passes with {', '.join(f'{k} = {v}' for k, v in self.nearest_pass.items())}.")
        if self.does_not_matter:
            said.append(f"Did not matter in any trial: {', '.join(self.does_not_matter)}.")
        if self.rule:
            said.append(f"A rule that fits all trials (a fit, not a proof): {self.rule}.")
        return said


def of(history: History, best: Point, with_rule: bool, seed: int) -> Insight:
    space = history.space
    knobs, start = [*space.knobs, *space.arguments], history.failing[-1]
    near = nearest_pass(history, best)
    idle = [
        space.name(knob)
        for knob in space.knobs
        if best[knob[0]] < start[knob[0]] and space.lowest(best, [knob]) == best and not history.needs(knob)
        if not space.joint_line(best, knob)
    ]
    failed, runs = history.repeats
    return Insight(
        {space.name(k): near[k[0]] for k in knobs if near[k[0]] != best[k[0]]} if near else None,
        idle,
        round(failed / runs, 2) if history.is_flaky else None,
        runs if history.is_flaky else None,
        fit.learn(history, best, seed) if with_rule else None,
    )
