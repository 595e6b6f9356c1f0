"""Finds the least failing value of one number, as a game of twenty questions.

A theory says: it fails from some threshold upwards, at the values that a filter lets through (all,
multiples of 16, odd ones...). Each trial is the one that the theories left standing disagree on
most. The weights are a prior over real compiler bugs; they change the number of trials, while only
trials decide what is reported.
"""

import bisect
import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from opspec.reduce.numbers.space import Line, divisors

# The search stops when no smaller value is likelier than this to fail; one within 5% must be likelier.
_GIVE_UP, _GIVE_UP_NEAR = 0.03, 0.12
# One dimension is found exactly below this, and above it to one part in this many; a product to 1%.
_RESOLUTION, _PRODUCT_RESOLUTION = 50_000, 100
_WINDOW = 0.05  # the chance of a miss above a failing value that a theory does not foresee


class Evidence(NamedTuple):
    failing: Sequence[int]
    misses: Mapping[int, float]  # a value that did not fail: the chance of that, were it a failing value
    hunch: int | None  # trials off this line suggest that nothing fails up to here
    is_product: bool


@dataclass(frozen=True)
class Filter:
    weight: float
    allows: Callable[[int], bool]
    period: int = 1  # an allowed value lies within this distance of any other
    origin: int | None = None  # where the allowed values are a lattice, one of them


def filters(failing: Sequence[int]) -> list[Filter]:
    """Those that let every known failure through."""
    first, common = max(failing), math.gcd(*failing)
    found = [Filter(1, lambda _: True)]
    for m in divisors(common)[1:40]:
        tile = {2: 0.05, 4: 0.03, 8: 0.06, 16: 0.08, 32: 0.1, 64: 0.07, 128: 0.05, 256: 0.02}.get(m)
        # Sizes in models are multiples of 2^k anyway; that this one is a multiple of 7 is evidence.
        weight = tile or (0.006 if _is_power(m) else 0.05 if m <= 24 else 0.015 if m <= 100 else 0.001)
        found.append(Filter(weight, lambda x, m=m: x % m == 0, m, 0))  # type: ignore[misc]
    for m, weight in {2: 0.12, 3: 0.015, 4: 0.03, 8: 0.06, 16: 0.06, 32: 0.15, 64: 0.04, 128: 0.02}.items():
        found.append(Filter(weight, lambda x, m=m: x % m != 0, 2))  # type: ignore[misc]
    for m in (3, 4, 5, 7, 8, 16, 32, 64):
        if r := first % m:
            weight = (0.06 if r in (1, m - 1) else 0.015) * (1 if _is_power(m) else 0.5)
            found.append(Filter(weight, lambda x, m=m, r=r: x % m == r, m, r))  # type: ignore[misc]
    for m, half in itertools.product((32, 64, 128), (0, 1)):  # a half-filled tile, or an odd count of tiles
        found.append(Filter(0.01, lambda x, m=m, half=half: (x - 1) % m * 2 // m == half, m))  # type: ignore[misc]
    for m, tile in ((2, 4), (4, 8), (8, 16), (8, 32), (16, 32), (32, 64), (32, 128), (64, 128)):
        found.append(Filter(0.01, lambda x, m=m, tile=tile: x % m == 0 < x % tile, m, 0))  # type: ignore[misc]
    found += [
        Filter(0.04, lambda x: not _is_power(x), 3),
        Filter(0.05, _is_power, 0),
        Filter(0.1, lambda x: len(divisors(x)) == 2, 120),
    ]
    return [candidate for candidate in found if all(map(candidate.allows, failing))]


def _is_power(value: int) -> bool:
    return value & (value - 1) == 0


class Prior:
    """Over the threshold: the least value from which it fails."""

    def __init__(self, floor: int, top: int, hints: Mapping[int, float]) -> None:
        self._floor, self._top = floor, top
        spikes: dict[int, float] = {}
        limits = [
            (value, weight * self._density(value)) for value, weight in _round_numbers(top) if value >= floor
        ]
        total = sum(weight for _, weight in limits)
        for value, weight in limits:  # > is commoner than >=
            spikes[value] = spikes.get(value, 0) + 0.2 * weight / total
            spikes[value + 1] = spikes.get(value + 1, 0) + 0.4 * weight / total
        for value, weight in hints.items():
            spikes[value] = spikes.get(value, 0) + weight
        self._values = sorted(value for value in spikes if floor <= value <= top)
        self._sums = [0, *itertools.accumulate(spikes[value] for value in self._values)]

    def _density(self, value: int) -> float:
        return float((value / self._top) ** 0.25)

    def upto(self, value: int) -> float:
        if value < self._floor:
            return 0
        # Nearly even over the orders of magnitude, which also makes the first trials small and cheap.
        below, top = (self._floor + 1) ** 0.25, (self._top + 2) ** 0.25
        smooth: float = ((value + 2) ** 0.25 - below) / (top - below)
        return 0.35 * smooth + self._sums[bisect.bisect_right(self._values, value)]


def is_round(value: int) -> bool:
    return any(number == value and weight >= 1 for number, weight in _round_numbers(value))


def _round_numbers(top: int) -> Iterator[tuple[int, float]]:
    for base, weights in (
        (2, {1: 6, 3: 1.2, 5: 0.3, 7: 0.2}),
        (10, {1: 3, 2: 1.5, 3: 1.5, 4: 1, 5: 2, 6: 1, 7: 0.8, 8: 0.8, 9: 0.6, 15: 0.7, 25: 0.7}),
        (10, dict.fromkeys(range(11, 100), 0.05)),
    ):
        for power in range(top.bit_length()):
            yield from ((d * base**power, weight) for d, weight in weights.items() if d * base**power <= top)


class Theory:
    """One filter, with the prior cut down by the values that did not fail."""

    def __init__(self, kind: Filter, prior: Prior, misses: Mapping[int, float], top: int, above: int) -> None:
        self.kind, self._prior = kind, prior
        # Each miss makes the thresholds at or below it less likely by its factor.
        self._edges = [above, *sorted(x for x in misses if above < x < top and kind.allows(x)), top]
        factors = [1.0]
        for edge in reversed(self._edges[1:-1]):
            factors.append(factors[-1] * misses[edge])
        self._factors = factors[::-1]
        self._cdf = [prior.upto(edge) for edge in self._edges]
        pieces = (f * (b - a) for f, (a, b) in zip(self._factors, itertools.pairwise(self._cdf), strict=True))
        self._sums = [0, *itertools.accumulate(pieces)]
        self.mass = self._sums[-1]

    def upto(self, value: int) -> float:
        n = bisect.bisect_left(self._edges, value) - 1
        return 0 if n < 0 else self._sums[n] + self._factors[n] * (self._prior.upto(value) - self._cdf[n])

    def quantile(self, share: float) -> int:
        values = range(self._edges[0], self._edges[-1])
        return self._edges[0] + bisect.bisect_left(values, share * self.mass, key=self.upto)

    def around(self, value: int, step: int) -> Iterator[int]:
        """The nearest allowed values below and from this one."""
        kind = self.kind
        if not kind.period:
            yield from (1 << max(value - 1, 1).bit_length() - 1, 1 << (value - 1).bit_length())
            return
        stride, origin = (math.lcm(step, kind.period), 0) if kind.origin == 0 else (step, 0)
        if kind.origin and step == 1:
            stride, origin = kind.period, kind.origin
        up = value + (origin - value) % stride
        for first, direction in ((up - stride, -stride), (up, stride)):
            scan = range(first, first + direction * (kind.period + 1), direction)
            yield from itertools.islice((x for x in scan if x >= 0 and kind.allows(x)), 1)


def candidates(line: Line, prior: Prior, evidence: Evidence) -> list[int]:
    """The values worth a trial, the most telling first."""
    failing, misses, hunch, is_product = evidence
    top = min(failing)
    weighted = []
    bounds = {line.floor - 1: 0.15, hunch: 0.85} if hunch and hunch < top else {line.floor - 1: 1.0}
    for kind in filters(failing):
        weight = kind.weight * (0.2 if is_product and kind.weight < 1 else 1)
        weight *= math.prod(max(miss, _WINDOW) for x, miss in misses.items() if x > top and kind.allows(x))
        for above, share in bounds.items():
            if (room := prior.upto(line.value) - prior.upto(above)) > 0:
                weighted.append((Theory(kind, prior, misses, top, above), weight * share / room))
    total = sum(theory.mass * weight for theory, weight in weighted)
    plain = sum(theory.mass * weight for theory, weight in weighted if theory.kind.weight == 1)
    values = {line.floor, top - line.step, *divisors(top)[-3:], *misses}
    for theory, weight in weighted:
        if theory.mass * weight > total * _GIVE_UP / 5:
            for value in {top, *(theory.quantile(share) for share in (0.3, 0.4, 0.5, 0.6, 0.75))}:
                values.update(theory.around(value, line.step))

    def chance(x: int) -> float:
        return sum(t.upto(x) * weight for t, weight in weighted if t.kind.allows(x)) / total if total else 0

    def is_worthwhile(x: int) -> bool:
        if top - x < top / (_PRODUCT_RESOLUTION if is_product else _RESOLUTION):
            # Only a round number is worth the last step: it is what the report's reader looks for.
            return chances[x] - chance(x - 1) > 0.25
        if x == top - line.step and not is_product and plain > 0.2 * total:
            return chances[x] > 0  # a plain threshold is shown by its neighbour, not inferred
        return chances[x] >= (_GIVE_UP_NEAR if x > 0.95 * top else _GIVE_UP if 2 * x > top else _GIVE_UP / 2)

    chances = {x: chance(x) for x in values if line.floor <= x < top}
    return sorted(filter(is_worthwhile, chances), key=lambda x: (abs(chances[x] - 0.5), x))
