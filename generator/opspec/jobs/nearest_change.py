"""The search of `bisect`: where the verdict changes, nearest to a starting release.

Releases are places 0, 1, 2, ... in a list. A *side* is the places on one side of the start, nearest first.
No release is known to differ, so the search first strides outward, ever further, and then halves the last
stride. Each verdict costs an environment, which is why it asks for so few.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from opspec.core.verdict import Verdict

USABLE = (Verdict.REPRODUCED, Verdict.PASSED, Verdict.DIFFERENT)  # any other cannot run the spec


class Change(NamedTuple):
    """Two usable places with none between them."""

    near: int  # it has the verdict of the start
    far: int


def allowance(count: int) -> int:
    """How many of so many releases a search may try: twice what halving from a known good one takes."""
    return max(int(2 * math.log2(count)), 1)


class Search:
    def __init__(self, count: int, verdict_of: Callable[[int], Verdict]) -> None:
        self._count, self._verdict_of = count, verdict_of
        self.tried: dict[int, Verdict] = {}

    def verdict(self, place: int) -> Verdict:
        if place not in self.tried:
            self.tried[place] = self._verdict_of(place)
        return self.tried[place]

    def changes(self, start: int) -> list[Change]:
        """The nearest change. If another failure lies behind it, also the change where that one ends."""
        sides = [range(start - 1, -1, -1), range(start + 1, self._count)]
        if not (first := self._nearest(start, sides)):
            return []
        if self.verdict(first.far) is not Verdict.DIFFERENT:
            return [first]
        side = sides[first.far > start]
        second = self._nearest(first.far, [side[side.index(first.far) + 1 :]])
        return [first, second] if second else [first]

    def _nearest(self, start: int, sides: Sequence[range]) -> Change | None:
        for side in sides:  # an earlier search may have come this way
            if any(self._differs(place, start) for place in side if place in self.tried):
                return self._halve(start, side)
        for distance in _strides([len(side) for side in sides], allowance(self._count)):
            for side in filter(None, sides):
                if self._differs(side[:distance][-1], start):
                    return self._nearer(start, self._halve(start, side), sides)
        for side in sides:
            if self._look_past_unusable(start, side):
                return self._halve(start, side)
        return None

    def _differs(self, place: int, start: int) -> bool:
        return self.verdict(place) in USABLE and self.verdict(place) is not self.verdict(start)

    def _halve(self, start: int, side: range) -> Change:
        """For a side on which a place is known to differ."""
        while True:
            far = next(place for place in side if place in self.tried and self._differs(place, start))
            near, behind = self._last_usable(start, side[: side.index(far)])
            if not (untried := [place for place in behind if place not in self.tried]):
                return Change(near, far)
            self.verdict(untried[len(untried) // 2])

    def _nearer(self, start: int, found: Change, sides: Sequence[range]) -> Change:
        """The other side may change sooner."""
        for side in sides:
            nearer = side[: abs(found.far - start) - 1]
            if found.far not in side and nearer and self._differs(nearer[-1], start):
                return self._halve(start, side)
        return found

    def _look_past_unusable(self, start: int, side: range) -> bool:
        """The last strides may have landed on unusable releases. Says whether one near those differs."""
        while True:
            _, behind = self._last_usable(start, side)
            wall = next((n for n, place in enumerate(behind) if place in self.tried), 0)
            # An unusable release is often the first of many, so what lies beyond gets only spare tries.
            spare = len(self.tried) <= allowance(self._count)
            untried = behind[:wall] or [place for place in behind if spare and place not in self.tried]
            if not untried:
                return False
            if self._differs(untried[len(untried) // 2], start):
                return True

    def _last_usable(self, start: int, side: range) -> tuple[int, range]:
        """The furthest place of the side that is known to be usable, and the places behind it."""
        reach = max((n + 1 for n, place in enumerate(side) if self.tried.get(place) in USABLE), default=0)
        return side[reach - 1] if reach else start, side[reach:]


def _strides(lengths: Sequence[int], allowed: int) -> list[int]:
    """Distances such as 1, 2, 4, 8, up to the far end. They grow faster if that many tries are too many."""
    reach = max(lengths)
    for growth in range(2, reach + 1):
        strides = [*(growth**n for n in range(reach.bit_length()) if growth**n < reach), reach]
        if _most_tries(strides, lengths) <= allowed:
            return strides
    return [reach] if reach else []


def _most_tries(strides: Sequence[int], lengths: Sequence[int]) -> int:
    outward = sum(len({min(stride, length) for stride in strides} - {0}) for length in lengths)
    widest = max(far - near for near, far in zip([0, *strides], strides, strict=False))
    return outward + math.ceil(math.log2(widest)) + (0 not in lengths and len(lengths) > 1)
