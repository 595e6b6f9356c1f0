"""Searches one line for its least failing value, with all that earlier trials suggest about it."""

import itertools
import math
from collections import defaultdict

from opspec.reduce.numbers.history import History, Reply
from opspec.reduce.numbers.priors import Hints, Prior
from opspec.reduce.numbers.space import Knob, Line, Point
from opspec.reduce.numbers.threshold import Belief, Evidence

_MOST_TRIALS = 200  # reached only where nearly every value is invalid
_MASKED = 0.1  # the chance that another failure hides this one
_OFF_LINE = 0.1  # the chance that a value passed off this line for a reason in another knob
_BELOW_OTHER = 3  # trials under the range of another failure, where this one may go on
_GAP_BELOW_OTHER = 1.005  # ... if that range begins at least this many times above the last pass
_ROOM_BELOW_OTHER = 1.5  # from here on, the gap is wide

# The weights of hints; see `priors.py`.
_AT_FLOOR = 0.06  # the failure does not need this knob
_ABOVE_FLOOR = 0.02  # it does, but only not to be 1, which compilers treat apart
_ONLY_VALUE = 0.07  # it needs the very value that the knob has
_AT_RATIO = {1: 0.03, 2: 0.015, 3: 0.01, 4: 0.01, 8: 0.01, 16: 0.005}  # it needs so many times another number
# The error gives a need and a limit, and the need is a multiple of this knob, or is not.
_IN_PROPORTION, _NOT_IN_PROPORTION = 2, 0.3
_LIMIT_IS_EXCLUDED = 0.3  # how often a need that equals the limit fails
_MOST_ERROR_NUMBERS = 8  # the largest in the text; smaller ones are axes and ranks


class LineSearch:
    def __init__(self, history: History, knob: Knob, line: Line, hints: Hints, is_product: bool) -> None:
        self._history, self._knob, self._line = history, knob, line
        self._given_hints, self._is_product = hints, is_product
        nearby = [] if line.keeps_remainder else self._passes_nearby()
        self._passed_nearby = max((value for value in nearby if value < line.value), default=None)
        self._passed_above = [value for value in nearby if value > line.value]
        here, lowest = line.at(line.value), line.at(line.floor)
        self._others = sorted({a for a, b in zip(here, lowest, strict=True) if a == b and a > 1})

    def run(self) -> Point:
        """The least failing point that it finds."""
        looks_below = 0
        for _ in range(_MOST_TRIALS):
            value = self._next_value()
            if value is None and looks_below < _BELOW_OTHER:
                value, looks_below = self._below_other_failure(), looks_below + 1
            if value is None:
                break
            self._history.ask(self._line.at(value))
        return self._line.at(self._failing()[0])

    def _tried(self) -> dict[int, Point]:
        """The trials on this line, by their value."""
        values = ((point[self._knob[0]] // self._line.block, point) for point in self._history.replies)
        return {
            value: point
            for value, point in values
            if value >= self._line.floor and self._line.at(value) == point
        }

    def _failing(self) -> list[int]:
        return sorted(value for value, point in self._tried().items() if self._history.has_failed(point))

    def _is_open(self, value: int) -> bool:
        """Whether a trial there could still lead to a smaller case."""
        point, space = self._line.at(value), self._history.space
        if self._history.is_settled(point):
            return False
        if self._line.keeps_remainder:
            return space.is_valid(point)
        return space.size(point) < space.size(self._line.at(self._failing()[0]))

    def _next_value(self) -> int | None:
        failing, line, place = self._failing(), self._line, self._knob[0]
        misses = {value: self._miss(point) for value, point in self._tried().items() if value not in failing}
        prior = Prior(line.floor, line.value, self._hints(failing))
        if line.is_window:  # the passes above it show where it ends, and are no sign of a filter
            misses = {value: miss for value, miss in misses.items() if value < line.value}
        elif (self._passed_nearby or 0) > line.floor:  # searched before: those trials tell its filter
            failing += [point[place] for point in self._history.numbers if point[place] >= line.value]
            misses |= {value: _OFF_LINE for value in self._passed_above if value not in failing}
        evidence = Evidence(failing, misses, self._passed_nearby, self._others, self._is_product)
        return next(filter(self._is_open, Belief(line, prior, evidence).candidates()), None)

    def _miss(self, point: Point) -> float:
        """The chance of this point's replies, were it a failing one."""
        replies = self._history.replies[point]
        return self._history.miss ** replies[Reply.PASSES] * (_MASKED if replies[Reply.OTHER] else 1)

    def _below_other_failure(self) -> int | None:
        """A value under the range of another failure that borders on this one.

        With this failure above 40 and another from 100 to 400, the search first ends at 401.
        """
        top = self._failing()[0]
        replies = {value: self._history.replies[point] for value, point in self._tried().items()}
        below = {value: replies[value] for value in replies if value < top}
        passed = max((value for value in below if below[value][Reply.PASSES]), default=self._line.floor)
        other = min((value for value in below if below[value][Reply.OTHER] and value > passed), default=0)
        interleaved = any(replies[value][Reply.OTHER] for value in replies if value > top)
        if interleaved or other <= max(_GAP_BELOW_OTHER * passed, passed + 1):
            return None
        if other >= _ROOM_BELOW_OTHER * passed:
            value = math.isqrt(max(passed, 1) * other)
        else:  # a narrow gap, where a round value is the likeliest to fail as the round one above does
            grain = 1 << ((passed ^ (other - 1)).bit_length() - 1)
            value = (other - 1) // grain * grain
        value = value // self._line.step * self._line.step
        return value if value > passed and self._is_open(value) else None

    def _passes_nearby(self) -> list[int]:
        """The values that passed off this line, while every other number was at least as large as on it."""
        line, place = self._line, self._knob[0]
        return [
            point[place]
            for point in self._history.passing
            if point[place] >= line.floor
            and (here := line.at(point[place])) != point
            and all(a >= b for a, b in zip(point, here, strict=True))
            and self._history.is_settled(point)
        ]

    def _hints(self, failing: list[int]) -> Hints:
        hints: dict[int, float] = defaultdict(float, self._given_hints)
        if self._passed_nearby is None:
            hints[self._line.floor] += _AT_FLOOR
        else:
            hints[self._line.floor + self._line.step] += _ABOVE_FLOOR
        if not self._is_product:
            hints[self._line.value] += _ONLY_VALUE
        for other, (ratio, weight) in itertools.product(self._others, _AT_RATIO.items()):
            hints[other * ratio] += weight
            hints[other * ratio + 1] += weight
        for value in failing[:2]:
            for threshold, weight in self._thresholds_in_error(value):
                hints[threshold] += weight
        return hints

    def _thresholds_in_error(self, value: int) -> list[tuple[int, float]]:
        """If 1000 fails with "needs 8000 bytes of 4096", the limit is reached in proportion: above 512."""
        numbers = sorted(set(self._history.numbers[self._line.at(value)]) - {0, 1})[-_MOST_ERROR_NUMBERS:]
        pairs = list(itertools.combinations(numbers, 2))
        found = []
        for limit, need in pairs:
            fitting, rest = divmod(value * limit, need)
            weight = (_IN_PROPORTION if value and need % value == 0 else _NOT_IN_PROPORTION) / len(pairs)
            found.append((fitting + 1, weight))
            if not rest:
                found.append((fitting, weight * _LIMIT_IS_EXCLUDED))
        return found
