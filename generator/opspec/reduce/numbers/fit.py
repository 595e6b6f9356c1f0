"""The simplest rule that agrees with every trial, tested on cases that it predicts."""

import contextlib
import itertools
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

from opspec.reduce.numbers.history import History, OutOfBudget
from opspec.reduce.numbers.space import Knob, Point, Space, put

# The rule is fitted anew before each round of drawn cases. With the neighbours, that is about 60 trials.
_ROUNDS, _DRAWS = 4, 12
_MOST_CLAUSES = 4  # a longer rule describes the trials, not the bug
_MOST_FACTORS = 4  # of a product: the rank of an image batch
_MODULI = (2, 3, 4, 8, 16, 32, 64, 128)  # vector widths and tiles
# Distances from the result that are tried: enough to tell those moduli apart, or that a knob is idle.
_STEPS, _IDLE_STEPS = (-2, -1, 1, 2, 3, 4, 8, 16, 32, 64, 128), (1, 2)


class Clause(NamedTuple):
    text: str
    holds: Callable[[Point], bool]


def learn(history: History, best: Point, seed: int) -> str | None:
    """Spends trials around the best case. Gives a sentence such as "fails when n > 256 and n % 16 == 0"."""
    from opspec.reduce.numbers import strategy  # Hypothesis takes a tenth of a second to import

    space, start = history.space, history.failing[-1]
    with contextlib.suppress(OutOfBudget):
        for point in _neighbours(history, best, start):
            history.fails(point)
        for batch in itertools.islice(strategy.draws(strategy.points(space, start), seed), _ROUNDS):
            rule = _fit(history) or []
            fresh = [point for point in dict.fromkeys(batch) if point not in history.replies]
            # Most draws pass; those that the rule says will fail test it hardest.
            fresh.sort(key=lambda point: sum(not clause.holds(point) for clause in rule))
            for point in fresh[:_DRAWS]:
                history.fails(point)
    clauses = _fit(history)
    if clauses is None:
        return None
    return f"fails when {' and '.join(c.text for c in clauses)}" if clauses else "fails at every shape tried"


def _neighbours(history: History, best: Point, start: Point) -> Iterator[Point]:
    space = history.space
    for knob in space.knobs:
        value = best[knob[0]]
        needed = space.lowest(best, [knob]) != best
        steps = (*_STEPS, value, 3 * value) if needed else _IDLE_STEPS
        for other in dict.fromkeys([*(value + step for step in steps), start[knob[0]]]):
            if other > 0 and space.is_valid(point := put(best, {knob: other})):
                yield point


def _fit(history: History) -> list[Clause] | None:
    """Adds the clause that rules out the most passes, until none is left."""
    failing = history.failing
    passing = [
        point for point in history.replies if not history.has_failed(point) and history.is_settled(point)
    ]
    passing = [point for point in passing if not history.is_invalid(point)]
    clauses, chosen = list(_clauses(history, failing)), []
    while passing:
        best = max(
            clauses, key=lambda clause: sum(not clause.holds(point) for point in passing), default=None
        )
        if not best or all(map(best.holds, passing)):
            return None
        chosen.append(best)
        passing = [point for point in passing if best.holds(point)]
    return sorted(chosen, key=clauses.index) if len(chosen) <= _MOST_CLAUSES else None


def _clauses(history: History, failing: list[Point]) -> Iterator[Clause]:
    """Those that hold for every failing case, the simplest first."""
    space = history.space
    for count in range(1, min(len(space.knobs), _MOST_FACTORS) + 1):
        for knobs in itertools.combinations(space.knobs, count):
            yield from _on_product(" * ".join(map(space.name, knobs)), knobs, failing)
    for a, b in itertools.permutations(space.knobs, 2):
        yield from (clause for clause in _comparisons(space, a, b) if all(map(clause.holds, failing)))


def _comparisons(space: Space, a: Knob, b: Knob) -> Iterator[Clause]:
    yield Clause(f"{space.name(a)} == {space.name(b)}", lambda point: point[a[0]] == point[b[0]])
    yield Clause(f"{space.name(a)} > {space.name(b)}", lambda point: point[a[0]] > point[b[0]])

    def divides(point: Point) -> bool:
        return point[b[0]] > 0 and point[a[0]] % point[b[0]] == 0

    yield Clause(f"{space.name(a)} % {space.name(b)} == 0", divides)
    yield Clause(f"{space.name(a)} % {space.name(b)} != 0", lambda point: not divides(point))


def _on_product(name: str, knobs: tuple[Knob, ...], failing: list[Point]) -> Iterator[Clause]:
    def of(point: Point) -> int:
        return math.prod(point[knob[0]] for knob in knobs)

    def clause(text: str, test: Callable[[int], bool]) -> Clause:
        return Clause(f"{name} {text}", lambda point: test(of(point)))

    values = [of(point) for point in failing]
    low, high, common = min(values), max(values), math.gcd(*values)
    if low == high:
        yield clause(f"== {low}", lambda v: v == low)
        return
    # Between multiples of 16, "> 256" and ">= 272" say the same; the first is the likelier cause.
    bound = low - (common if len(knobs) == 1 and common > 1 else 1)
    yield clause(f"> {bound}", lambda v: v > bound)
    if len(knobs) > 1:
        return
    if common > 1:
        yield clause(f"% {common} == 0", lambda v: v % common == 0)
    for m in _MODULI:
        if all(value % m for value in values):
            yield clause(f"% {m} != 0", lambda v, m=m: v % m != 0)  # type: ignore[misc]
    if (period := math.gcd(*(value - low for value in values))) > max(common, 2):
        yield clause(f"% {period} == {low % period}", lambda v: v % period == low % period)
    if all(value & (value - 1) for value in values):
        yield clause("is no power of two", lambda v: bool(v & (v - 1)))
    yield clause(f"<= {high}", lambda v: v <= high)
