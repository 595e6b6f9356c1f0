"""Picks the next trial on a line, as in a game of twenty questions.

Each theory has a weight, from its filter and its threshold, and loses it when a trial contradicts it. The
best trial is the one on which the theories left disagree most. Say that 1024 fails and 300 passes. Either
the threshold is above 300, or only multiples of 8 or more fail. Bisection would go on between 300 and 1024,
and never see that 64 fails.
"""

import bisect
import itertools
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from opspec.reduce.numbers import filters
from opspec.reduce.numbers.filters import EVERY_VALUE, Filter
from opspec.reduce.numbers.priors import Prior
from opspec.reduce.numbers.space import Line, divisors

# A value is worth a trial if it is this likely to fail. The more it would gain, the less likely it need be.
# By the share of the least failing value that it exceeds.
_WORTH_A_TRIAL = {0.95: 0.2, 0.5: 0.05, -1: 0.03}
# A dimension is found to one part in this many, so exactly in all but huge cases; a product to 2%.
_RESOLUTION, _PRODUCT_RESOLUTION = 50_000, 50
_LIKELY_THRESHOLD = 0.25  # within that resolution, a value this likely to be the threshold is still tried
_PLAUSIBLE = 0.2  # while "every value" has this share of the weight, the value just below must be tried
_UPPER_END = 0.05  # the chance that a value passes, though it is above a failing one and the filter allows it
_TRUST_NEARBY = 0.95  # the chance that a pass in a larger case holds on this line too
_FILTER_ON_PRODUCT = 0.2  # a limit on a product is about memory, and seldom has a filter
_AT_EDGE = 0.2  # how much of an even chance is given up for a trial right at a likely threshold
_NEGLIGIBLE = 0.006  # a filter with less than this share of the weight proposes no values; it saves time
_QUANTILES = (0.3, 0.4, 0.5, 0.6, 0.75)  # of its thresholds, where each filter proposes values
_LARGEST_DIVISORS = 3  # of the least failing value: proposed too, since few values may be valid


class Evidence(NamedTuple):
    failing: Sequence[int]
    misses: Mapping[int, float]  # a value that did not fail: the chance of that, were it a failing value
    passed_nearby: int | None  # the largest value that passed in a larger case, off this line
    others: Sequence[int]  # the other numbers of the case
    is_product: bool


class Theories:
    """All theories with one filter and a threshold in (`above`, `top`], weighed against the misses."""

    def __init__(
        self, kind: Filter, weight: float, prior: Prior, misses: Mapping[int, float], above: int, top: int
    ) -> None:
        self.kind, self._prior = kind, prior
        # The misses cut the range into pieces. Each makes the thresholds at or below it less likely.
        self._edges = [above, *sorted(x for x in misses if above < x < top and kind.allows(x)), top]
        factors = [weight]
        for edge in reversed(self._edges[1:-1]):
            factors.append(factors[-1] * misses[edge])
        self._factors = factors[::-1]
        self._before = [prior.upto(edge) for edge in self._edges]
        pieces = zip(self._factors, itertools.pairwise(self._before), strict=True)
        self._sums = [0, *itertools.accumulate(factor * (b - a) for factor, (a, b) in pieces)]
        self.weight = self._sums[-1]

    def upto(self, value: int) -> float:
        """The weight of those whose threshold is at most this value."""
        n = bisect.bisect_left(self._edges, value) - 1
        return 0 if n < 0 else self._sums[n] + self._factors[n] * (self._prior.upto(value) - self._before[n])

    def quantile(self, share: float) -> int:
        values = range(self._edges[0], self._edges[-1])
        return self._edges[0] + bisect.bisect_left(values, share * self.weight, key=self.upto)


class Belief:
    """What the trials so far say about the values of a line below its least failing one."""

    def __init__(self, line: Line, prior: Prior, evidence: Evidence) -> None:
        self._line, self._evidence, self._top = line, evidence, min(evidence.failing)
        trust = {line.floor - 1: 1.0}  # by the value that the threshold is above
        if (nearby := evidence.passed_nearby) and nearby < self._top:
            trust = {line.floor - 1: 1 - _TRUST_NEARBY, nearby: _TRUST_NEARBY}
        families = [
            Theories(kind, self._weight(kind) * share / room, prior, evidence.misses, above, self._top)
            for above, share in trust.items()
            if (room := prior.upto(line.value) - prior.upto(above)) > 0
            for kind in filters.allowing(evidence.failing, evidence.others)
        ]
        self._families = [family for family in families if family.weight > 0]
        self._plain = [family for family in self._families if family.kind is EVERY_VALUE]
        self._total = sum(family.weight for family in self._families)

    def _weight(self, kind: Filter) -> float:
        misses = self._evidence.misses
        unforeseen = (max(misses[x], _UPPER_END) for x in misses if x > self._top and kind.allows(x))
        is_unusual = self._evidence.is_product and kind is not EVERY_VALUE
        return kind.weight * math.prod(unforeseen) * (_FILTER_ON_PRODUCT if is_unusual else 1)

    def chance(self, value: int) -> float:
        """That this value fails."""
        agreeing = sum(family.upto(value) for family in self._families if family.kind.allows(value))
        return agreeing / self._total if self._total else 0

    def candidates(self) -> list[int]:
        """The values worth a trial, the most telling first."""
        chances = {x: self.chance(x) for x in self._proposals() if self._line.floor <= x < self._top}
        worthwhile = [x for x, chance in chances.items() if self._is_worthwhile(x, chance)]
        return sorted(worthwhile, key=lambda x: (abs(chances[x] - 1 / 2) - _AT_EDGE * self._edge(x), x))

    def _edge(self, value: int) -> float:
        """The chance of a plain threshold at this value or the next: either needs a trial here in the end."""
        return sum(family.upto(value + 1) - family.upto(value - 1) for family in self._plain) / (
            self._total or 1
        )

    def _proposals(self) -> set[int]:
        line, top = self._line, self._top
        values = {line.floor, top - line.step, *divisors(top)[-_LARGEST_DIVISORS:], *self._evidence.misses}
        for family in self._families:
            if family.weight > self._total * _NEGLIGIBLE:
                for value in {top, *map(family.quantile, _QUANTILES)}:
                    values.update(family.kind.around(value, line.step))
        return values

    def _is_worthwhile(self, value: int, chance: float) -> bool:
        top, is_product = self._top, self._evidence.is_product
        if top - value < top / (_PRODUCT_RESOLUTION if is_product else _RESOLUTION):
            # Only a round number is worth the last step: it is what the report's reader looks for.
            return chance - self.chance(value - 1) > _LIKELY_THRESHOLD
        may_be_plain = sum(family.weight for family in self._plain) > _PLAUSIBLE * self._total
        if value == top - self._line.step and may_be_plain and not is_product:
            return chance > 0  # a plain threshold is shown by its neighbour, not inferred
        return chance >= next(least for share, least in _WORTH_A_TRIAL.items() if value > share * top)
