"""Searches one line of cases, with all that earlier trials suggest about it."""

import itertools
import math
from collections import defaultdict

from opspec.reduce.numbers import threshold
from opspec.reduce.numbers.history import History, Reply
from opspec.reduce.numbers.space import Knob, Line, Point

_MASKED = 0.1  # the chance that another failure hides this one
_MOST_TRIALS = 200  # reached only where nearly every value is invalid
_BELOW_OTHER = 3  # trials under the range of another failure


class LineSearch:
    def __init__(
        self, history: History, knob: Knob, line: Line, hints: dict[int, float], is_product: bool
    ) -> None:
        self._history, self._knob, self._line = history, knob, line
        self._given_hints, self._is_product = hints, is_product
        self._hunch = self._largest_pass_nearby()

    def run(self) -> Point:
        """The least failing case that it finds."""
        looks_below = 0
        for _ in range(_MOST_TRIALS):
            value = self._next_value()
            if value is None and looks_below < _BELOW_OTHER:
                value, looks_below = self._below_other_failure(), looks_below + 1
            if value is None:
                break
            self._history.ask(self._line.at(value))
        return self._line.at(min(self._failing()))

    def _tried(self) -> dict[int, Point]:
        values = ((point[self._knob[0]], point) for point in self._history.replies)
        return {
            value: point
            for value, point in values
            if value >= self._line.floor and self._line.at(value) == point
        }

    def _failing(self) -> list[int]:
        return [value for value, point in self._tried().items() if self._history.has_failed(point)]

    def _is_open(self, value: int) -> bool:
        point, space = self._line.at(value), self._history.space
        return not self._history.is_settled(point) and space.size(point) < space.size(
            self._line.at(min(self._failing()))
        )

    def _next_value(self) -> int | None:
        failing, line = self._failing(), self._line
        misses = {value: self._miss(point) for value, point in self._tried().items() if value not in failing}
        if self._hunch:  # it has been searched before, and what failed then says which values can
            failing += [p[self._knob[0]] for p in self._history.numbers if p[self._knob[0]] >= line.value]
        prior = threshold.Prior(line.floor, line.value, self._hints(sorted(self._failing())))
        evidence = threshold.Evidence(failing, misses, self._hunch, self._is_product)
        return next(filter(self._is_open, threshold.candidates(line, prior, evidence)), None)

    def _miss(self, point: Point) -> float:
        replies = self._history.replies[point]
        return self._history.miss ** replies[Reply.PASSES] * (_MASKED if replies[Reply.OTHER] else 1)

    def _below_other_failure(self) -> int | None:
        """If another failure borders on this one, this one may go on below it."""
        top = min(self._failing())
        replies = {value: self._history.replies[point] for value, point in self._tried().items()}
        below = {value: replies[value] for value in replies if value < top}
        passed = max((value for value in below if below[value][Reply.PASSES]), default=self._line.floor)
        other = min((value for value in below if below[value][Reply.OTHER] and value > passed), default=0)
        interleaved = any(replies[value][Reply.OTHER] for value in replies if value > top)
        if other < 1.5 * passed or interleaved:
            return None
        value = math.isqrt(max(passed, 1) * other) // self._line.step * self._line.step
        return value if value > passed and self._is_open(value) else None

    def _largest_pass_nearby(self) -> int | None:
        """The largest value that passed while every other number was at least as large as on this line."""
        line, place = self._line, self._knob[0]
        values = [
            point[place]
            for point in self._history.passing
            if line.floor < point[place] < line.value
            and (here := line.at(point[place])) != point
            and all(a >= b for a, b in zip(point, here, strict=True))
            and self._history.is_settled(point)
        ]
        return max(values, default=None)

    def _hints(self, failing: list[int]) -> dict[int, float]:
        """Thresholds that this case in particular suggests."""
        line = self._line
        hints: dict[int, float] = defaultdict(float, self._given_hints)
        hints[line.floor] += 0.12
        hints[line.value] += 0.04 * (not self._is_product)  # it may be the only failing value
        others = {value for place, value in enumerate(line.at(line.value)) if place not in self._knob} - {
            0,
            1,
        }
        for other, factor in itertools.product(others, (1, 2, 3, 4, 8, 16)):
            hints[other * factor] += 0.01
            hints[other * factor + 1] += 0.01
        # An error that gives a need and a limit: the limit is reached in proportion.
        for value in failing[:2]:
            numbers = sorted(set(self._history.numbers[line.at(value)]) - {0, 1})[-8:]
            pairs = list(itertools.combinations(numbers, 2))
            for limit, need in pairs:
                exact, rest = divmod(value * limit, need)
                weight = (2 if value and need % value == 0 else 0.3) / len(pairs)
                hints[exact + 1] += weight
                hints[exact] += weight * 0.3 * (not rest)
        return hints
