"""How likely each threshold is before any trial. Like those in `filters.py`, the weights are estimates."""

import bisect
import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache

Hints = Mapping[int, float]  # more weight for thresholds that one case suggests; all others weigh about 1

# People write limits as round numbers. By the base: the weight of each leading number, times any power.
_ROUND = {
    2: {1: 6, 3: 1.2, 5: 0.3, 7: 0.2},
    10: dict.fromkeys(range(11, 100), 0.05)
    | {1: 3, 2: 1.5, 3: 1.5, 4: 1, 5: 2, 6: 1, 7: 0.8, 8: 0.8, 9: 0.6, 15: 0.75, 25: 0.75},
}
# The shares of three kinds of threshold: `n > 256` is commoner than `n >= 256`, and many are not round.
_ABOVE_ROUND, _AT_ROUND, _ANYWHERE = 0.4, 0.2, 0.35
# Thresholds are spread as value ** this: nearly evenly over the orders of magnitude, which also makes the
# first trials small and cheap.
_SPREAD = 0.25


class Prior:
    """The weight of each threshold from `floor` to `top`."""

    def __init__(self, floor: int, top: int, hints: Hints) -> None:
        self._floor = floor
        self._bottom = (floor + 1) ** _SPREAD
        self._scale = _ANYWHERE / ((top + 2) ** _SPREAD - self._bottom)
        spikes = defaultdict(float, _round_thresholds(floor, top))
        for value, weight in hints.items():
            spikes[value] += weight
        self._values = sorted(value for value in spikes if floor <= value <= top)
        self._sums = [0, *itertools.accumulate(spikes[value] for value in self._values)]
        self.upto = cache(self._upto)  # every filter asks about the same values

    def _upto(self, value: int) -> float:
        """The weight of the thresholds that are at most this value."""
        if value < self._floor:
            return 0
        smooth: float = self._scale * ((value + 2) ** _SPREAD - self._bottom)
        return smooth + self._sums[bisect.bisect_right(self._values, value)]


@lru_cache(maxsize=64)  # each trial of a line asks again
def _round_thresholds(floor: int, top: int) -> Hints:
    limits = [(value, weight * value**_SPREAD) for value, weight in _round_numbers(top) if value >= floor]
    total = sum(weight for _, weight in limits)
    weights: dict[int, float] = defaultdict(float)
    for value, weight in limits:
        weights[value] += _AT_ROUND * weight / total
        weights[value + 1] += _ABOVE_ROUND * weight / total
    return weights


def _round_numbers(top: int) -> Iterator[tuple[int, float]]:
    for (base, weights), power in itertools.product(_ROUND.items(), range(top.bit_length())):
        yield from ((n * base**power, weight) for n, weight in weights.items() if n * base**power <= top)
