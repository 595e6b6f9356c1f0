"""Runs passes until none helps, and confirms the result. A command is a choice of passes."""

import contextlib
import itertools
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from typing import NamedTuple

from opspec.core.failure import Kind
from opspec.core.observation import Observation
from opspec.core.spec import Spec
from opspec.reduce.numbers.history import OutOfBudget
from opspec.reduce.passes import layers, numbers, ranks, settings, steps, values
from opspec.reduce.problem import Problem
from opspec.reduce.size import Size

Pass = Callable[[Problem], None]

_OVER_OPS: tuple[Pass, ...] = (
    settings.drop_reference,
    settings.drop_calls,
    layers.name_the_layer,
    steps.keep_fewest_steps,
    steps.look_inside_modules,
    steps.drop_results,
    steps.bypass_steps,
    settings.drop_unused_inputs,
)
# Ops go first. At another size a neighbouring op may have a bug of its own, with the same symptom.
ISOLATE: tuple[Pass, ...] = (*_OVER_OPS, values.use_random_values, layers.put_the_layer_back)
MINIMIZE: tuple[Pass, ...] = (
    *ISOLATE,
    numbers.lower_numbers,
    values.crop_values,
    settings.drop_arguments,
    settings.use_float32,
    ranks.lower_ranks,
)

_CONFIRM_ATTEMPTS = 4
_FALLBACKS = (1, 2, 4, 8)  # how many cases back to go, if the best one fails only in a worker


class Confirmed(NamedTuple):
    spec: Spec
    seen: Observation


def reduce(problem: Problem, passes: Sequence[Pass]) -> None:
    """A pass runs again only if the case has since changed in a way that could help it."""
    ended_at: dict[Pass, Size] = {}

    def state_for(each: Pass) -> Size:
        size = problem.size(problem.best)._replace(rank=0, dimensions=0, numbers=0, odd_values=0)
        # An op that was needed at one size is needed at a smaller one too, and with fewer results.
        size = size._replace(extras=0) if each is steps.keep_fewest_steps else size
        return size._replace(elements=0) if each in _OVER_OPS else size

    def is_due(each: Pass) -> bool:
        return ended_at.get(each) != state_for(each)

    with contextlib.suppress(OutOfBudget):
        while any(map(is_due, passes)):
            for each in filter(is_due, passes):
                each(problem)
                ended_at[each] = state_for(each)
        # These two would stand in the way of lower ranks and of random values, so they come last.
        numbers.spread_product(problem)
        values.write_values_out(problem)


def confirm(problem: Problem, passes: Sequence[Pass], started: Future[Observation]) -> Confirmed | None:
    """The smallest case whose script also fails alone, in a new process. `started` is its first run."""
    knew_flaky, best = problem.is_flaky, problem.best
    runs = itertools.chain([started.result()], _runs_alone(problem, best))
    # A run that ends was slow, and no hang. Only the first case is known to outlast the longer wait.
    hangs = problem.failure.kind is Kind.TIMEOUT and not knew_flaky
    attempts, steps_back = (1, ()) if hangs else (max(2 * problem.attempts, _CONFIRM_ATTEMPTS), _FALLBACKS)
    if confirmed := _first_failure(problem, best, runs, attempts):
        if problem.is_flaky and not knew_flaky:  # so some of the passes were luck
            reduce(problem, passes)
        if problem.best is best:
            return confirmed
    back = [spec for spec, _ in reversed(problem.adopted)]
    for spec in (back[n] for n in sorted({min(n, len(back) - 1) for n in (0, *steps_back, len(back))})):
        if spec is best and confirmed:
            break
        if spec is not best and (
            found := _first_failure(problem, spec, _runs_alone(problem, spec), problem.attempts)
        ):
            return found
    return confirmed


def run_alone(problem: Problem, spec: Spec) -> Observation:
    return problem.experiment.confirm(problem.with_expectation(spec), problem.first)


def _runs_alone(problem: Problem, spec: Spec) -> Iterator[Observation]:
    while True:
        yield run_alone(problem, spec)


def _first_failure(problem: Problem, spec: Spec, runs: Iterator[Observation], most: int) -> Confirmed | None:
    misses: list[Observation] = []
    for seen in itertools.islice(runs, most):
        if seen.finding and problem.is_same(seen.finding):
            for each in (*misses, seen):  # if none fails, it is the new process that differs, not luck
                problem.record(spec, each)
            return Confirmed(spec, seen)
        misses.append(seen)
    return None
