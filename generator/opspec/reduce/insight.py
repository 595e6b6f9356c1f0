"""What the trials of a reduction say about the failure, beyond its smallest case."""

import contextlib
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from opspec.core.case import bind
from opspec.core.failure import Kind
from opspec.core.spec import Spec
from opspec.reduce.numbers import fit
from opspec.reduce.numbers import minimize as search
from opspec.reduce.numbers.history import OutOfBudget, Reply
from opspec.reduce.passes import numbers
from opspec.reduce.passes.values import depends_on_values
from opspec.reduce.problem import Problem
from opspec.reduce.spaces import NumberSearch, template_of


@dataclass(frozen=True)
class Insight:
    nearest_pass: dict[str, int] | None = None  # the numbers that differ from the result
    does_not_matter: list[str] = field(default_factory=list)
    flaky_rate: float | None = None
    flaky_runs: int | None = None
    rule: str | None = None
    depends_on_values: bool = False

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def sentences(self) -> list[str]:
        said = []
        if self.flaky_rate is not None:
            said.append(
                f"Flaky: a failing case failed again in {self.flaky_rate:.0%} of {self.flaky_runs} runs."
            )
        if self.depends_on_values:
            said.append("It depends on the values of the inputs.")
        if self.nearest_pass:
            said.append(f"It passes with {', '.join(f'{k} = {v}' for k, v in self.nearest_pass.items())}.")
        if self.does_not_matter:
            said.append(f"Did not matter in any trial: {', '.join(self.does_not_matter)}.")
        if self.rule:
            said.append(f"A rule that fits all trials (a fit, not a proof): {self.rule}.")
        return said


def about_sizes(problem: Problem, with_rule: bool) -> Insight:
    """For the best case."""
    if depends_on_values(problem):  # then a pass at another size says little about that size
        return Insight(depends_on_values=True)
    found, spec, last = Insight(), problem.best, problem.numbers
    with contextlib.suppress(OutOfBudget):
        if last:
            found = Insight(_nearest_pass(problem, last, spec), _idle(last, spec))
        if last and with_rule:
            history = last.history
            if spec is not last.found:  # the rule must speak of the result's own axes
                history = numbers.history_around(problem, spec, problem.answer_of(spec))
                search.shrink(history, history.space.start, bind(spec).seed)
            found = replace(found, rule=fit.learn(history, history.failing[0], bind(spec).seed))
    return found


def with_flakiness(insight: Insight, problem: Problem) -> Insight:
    failed, runs = problem.repeats.failed, problem.repeats.runs
    return (
        replace(insight, flaky_rate=round(failed / runs, 2), flaky_runs=runs) if problem.is_flaky else insight
    )


def _nearest_pass(problem: Problem, last: NumberSearch, spec: Spec) -> dict[str, int] | None:
    """Later passes may have changed the case, so the neighbour is made anew, and must be seen to pass."""
    best, template = last.history.failing[0], template_of(problem.experiment, spec)
    near = search.nearest_pass(last.history, best)
    start = [number.start for number in template.numbers]
    # Only sizes of 1 come and go, so the other numbers still stand in the same order.
    then, now = ([place for place, value in enumerate(point) if value > 1] for point in (best, start))
    if problem.failure.kind is Kind.RAISES:  # a case that both sides reject passes, for any reason
        return None
    if not near or [best[place] for place in then] != [start[place] for place in now]:
        return None
    moved = {new: near[old] for old, new in zip(then, now, strict=True) if near[old] != best[old]}
    neighbour = template.fill([moved.get(place, value) for place, value in enumerate(start)])
    draws = range(1 + numbers.REDRAWS * numbers.draws_may_matter(problem, spec))
    if not moved or any(problem.ask(numbers.redrawn(neighbour, n)) is not Reply.PASSES for n in draws):
        return None
    named = min(moved, key=lambda place: not template.numbers[place].is_size)
    return {template.numbers[named].name: moved[named]}


def _idle(last: NumberSearch, spec: Spec) -> list[str]:
    """The sizes that went to their floor and never decided a trial, if the result still has their axes."""
    history, space = last.history, last.history.space
    best, start = history.failing[0], history.failing[-1]
    reshaped = [f"{name}." for name, shape in last.found.shapes.items() if spec.shapes.get(name) != shape]
    return [
        space.name(knob)
        for knob in space.knobs
        if best[knob[0]] < start[knob[0]] and space.lowest(best, [knob]) == best and not history.needs(knob)
        if not space.joint_line(best, knob) and not space.name(knob).startswith(tuple(reshaped))
    ]
