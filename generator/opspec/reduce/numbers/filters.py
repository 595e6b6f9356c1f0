"""The filters that a line search considers, and how likely each is before any trial.

A weight is relative to that of "every value can fail", which is 1. The weights are estimates, adjusted on
`benchmarks/rules.py`. They change how many trials a search takes; only trials decide what it reports.
"""

import bisect
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from opspec.reduce.numbers.space import divisors

# Vector widths and tile sizes: a fast path that only whole tiles take.
_MULTIPLE_OF_TILE = {2: 0.05, 4: 0.03, 8: 0.06, 16: 0.08, 32: 0.1, 64: 0.07, 128: 0.05, 256: 0.02}
# Sizes in models are multiples of large powers of two anyway, so that this one is tells little.
_MULTIPLE_OF_LARGE_POWER = 0.006
# That it is a multiple of 7 is evidence. By the largest modulus that has the weight.
_MULTIPLE_OF_OTHER = {24: 0.05, 100: 0.015, math.inf: 0.001}
_MOST_MODULI = 40  # a number with more divisors has only unlikely ones left
# The code for a last, partly filled tile.
_NOT_MULTIPLE = {2: 0.12, 3: 0.015, 4: 0.03, 8: 0.06, 16: 0.06, 32: 0.15, 64: 0.04, 128: 0.02}
# One remainder only, by its modulus. Off by one from a whole tile is the usual mistake.
_REMAINDER = {3: 0.0075, 4: 0.015, 5: 0.0075, 7: 0.0075, 8: 0.015, 16: 0.015, 32: 0.015, 64: 0.015}
_OFF_BY_ONE = 4  # times as likely as another remainder
_HALVED_TILES = (32, 64, 128)  # a last tile that is over or under half full; an odd count of half tiles
_VECTOR_AND_TILE = ((2, 4), (4, 8), (8, 16), (8, 32), (16, 32), (32, 64), (32, 128), (64, 128))
_PART_OF_TILE = 0.01  # each filter from those two tables
_POWER_OF_TWO, _NO_POWER_OF_TWO, _PRIME = 0.05, 0.04, 0.1  # FFTs and tree reductions
_PRIME_GAP = 120  # no two neighbouring primes below a million are further apart
# Split work: heads and channels, a length and a block size. Each is relative to another number of the case.
_DIVIDES_OTHER, _MULTIPLE_OF_OTHER_NUMBER, _LEAVES_REMAINDER, _LEAVES_ONE = 0.15, 0.1, 0.03, 0.1


@dataclass(frozen=True)
class Filter:
    """A set of values. The fields after `allows` only help to find its members quickly."""

    weight: float
    allows: Callable[[int], bool]
    period: int = 1  # a member lies within this distance of any value
    origin: int | None = None  # if the members are one period apart: one of them
    members: Sequence[int] = ()  # if they are few: all of them, in order

    def around(self, value: int, step: int) -> Iterator[int]:
        """The nearest member below this value and the nearest from it upwards, on a line with this step."""
        if self.members:
            n = bisect.bisect_left(self.members, value)
            yield from self.members[max(n - 1, 0) : n + 1]
            return
        stride, origin = step, 0
        if self.origin == 0:
            stride = math.lcm(step, self.period)
        elif self.origin and step == 1:
            stride, origin = self.period, self.origin
        up = value + (origin - value) % stride
        for first, direction in ((up - stride, -stride), (up, stride)):
            scan = range(first, first + direction * (self.period + 1), direction)
            yield from itertools.islice((x for x in scan if x >= 0 and self.allows(x)), 1)


EVERY_VALUE = Filter(1, lambda _: True)


def allowing(failing: Sequence[int], others: Sequence[int] = ()) -> list[Filter]:
    """The filters that let all these values through. `others` are the other numbers of the case."""
    found = [
        *_FOR_ANY_LINE,
        *(_multiples(m, _weight_of_multiple(m)) for m in divisors(math.gcd(*failing))[1:_MOST_MODULI]),
        *(_remainder(m, failing[0] % m) for m in _REMAINDER if failing[0] % m),
        *(kind for other in others for kind in _relative_to(other)),
    ]
    return [kind for kind in found if all(map(kind.allows, failing))]


def _is_power(value: int) -> bool:
    return value & (value - 1) == 0


def _weight_of_multiple(modulus: int) -> float:
    if _is_power(modulus):
        return _MULTIPLE_OF_TILE.get(modulus, _MULTIPLE_OF_LARGE_POWER)
    return next(weight for most, weight in _MULTIPLE_OF_OTHER.items() if modulus <= most)


def _multiples(modulus: int, weight: float) -> Filter:
    return Filter(weight, lambda x: x % modulus == 0, modulus, origin=0)


def _non_multiples(modulus: int, weight: float) -> Filter:
    return Filter(weight, lambda x: x % modulus != 0, period=2)


def _remainder(modulus: int, remainder: int) -> Filter:
    weight = _REMAINDER[modulus] * (_OFF_BY_ONE if remainder in (1, modulus - 1) else 1)
    return Filter(weight, lambda x: x % modulus == remainder, modulus, origin=remainder)


def _half_of_tile(tile: int, upper: bool) -> Filter:
    return Filter(_PART_OF_TILE, lambda x: ((x - 1) % tile >= tile // 2) == upper, tile)


def _last_tile_over_half_full(tile: int) -> Filter:
    return Filter(_PART_OF_TILE, lambda x: x % tile > tile // 2, tile)


def _whole_vectors_in_part_tile(vector: int, tile: int) -> Filter:
    return Filter(_PART_OF_TILE, lambda x: x % vector == 0 and x % tile != 0, vector, origin=0)


def _relative_to(other: int) -> list[Filter]:
    return [
        Filter(_DIVIDES_OTHER, lambda x: x > 0 and other % x == 0, members=divisors(other)),
        _multiples(other, _MULTIPLE_OF_OTHER_NUMBER),
        _non_multiples(other, _LEAVES_REMAINDER),
        Filter(_LEAVES_ONE, lambda x: x % other == 1, other, origin=1),
    ]


_FOR_ANY_LINE = [
    EVERY_VALUE,
    *itertools.starmap(_non_multiples, _NOT_MULTIPLE.items()),
    *itertools.starmap(_half_of_tile, itertools.product(_HALVED_TILES, (False, True))),
    *map(_last_tile_over_half_full, _HALVED_TILES),
    *itertools.starmap(_whole_vectors_in_part_tile, _VECTOR_AND_TILE),
    Filter(_NO_POWER_OF_TWO, lambda x: not _is_power(x), period=3),
    Filter(_POWER_OF_TWO, _is_power, members=[1 << n for n in range(64)]),
    Filter(_PRIME, lambda x: len(divisors(x)) == 2, _PRIME_GAP),
]
