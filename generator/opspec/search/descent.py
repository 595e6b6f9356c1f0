"""The passes that walk from a failing case down to a smaller one."""

import itertools
import math
from collections import defaultdict

from opspec.search import threshold
from opspec.search.history import History, Reply
from opspec.search.space import Knob, Line, Point, divisors, put

_MASKED = 0.1  # the chance that another failure hides this one
_MOST_INVALID = 100  # in one line; beyond this, valid values are too rare to guess


class Descent:
    def __init__(self, history: History, start: Point) -> None:
        self.history, self.space = history, history.space
        self.start = self.point = start
        self._traded: set[frozenset[Knob]] = set()
        self._even_trades_pay = True

    def run(self) -> None:
        self._drop(self.space.knobs)
        self._gather()
        self._sweep()
        while self._trade() or self._scale():
            self._sweep()
        shaped = self.point
        self._drop(self.space.arguments)
        for knob in self.space.arguments:
            self._lower(knob)
        if self.point != shaped:
            self._sweep()
        self._balance()
        self._untie()

    def _take(self, point: Point) -> bool:
        if point == self.point or not self.space.is_valid(point) or not self.history.fails(point):
            return False
        self.point = point
        return True

    def _value(self, knob: Knob) -> int:
        return self.point[knob[0]]

    def _raised(self) -> list[Knob]:
        """The knobs above their floor: those that the failure needs, as far as is known."""
        return [knob for knob in self.space.knobs if self.space.lowest(self.point, [knob]) != self.point]

    def _drop(self, knobs: list[Knob]) -> None:
        """Takes many numbers to their floor at once. Most bugs need one or two, and often large ones."""
        knobs = [knob for knob in knobs if self.space.lowest(self.point, [knob]) != self.point]
        self._drop_halves(sorted(knobs, key=self._value), whole_first=len(knobs) > 5 or knobs == self.space.arguments)

    def _drop_halves(self, knobs: list[Knob], whole_first: bool) -> None:
        if (whole_first or len(knobs) == 1) and self._take(self.space.lowest(self.point, knobs)):
            return
        if len(knobs) > 1:
            before, half = self.point, len(knobs) // 2
            self._drop_halves(knobs[:half], whole_first=True)
            self._drop_halves(knobs[half:], whole_first=self.point == before and len(knobs) - half > 2)

    def _gather(self) -> None:
        """If the failure needs a product, one long dimension takes one search instead of several."""
        first, *others = self._raised() or [()]
        for knob in others:
            if (point := self._exchanged(knob, first)) and not self._take(point):
                return

    def _sweep(self) -> None:
        before = None
        for round_ in itertools.count():
            if before == self.point:
                return
            if round_ == 2:  # they keep making room for each other, as in a ratio
                self._scale(stuck_only=False)
            before = self.point
            for knob in sorted(self.space.knobs, key=self._value):
                self._lower(knob)

    def _lower(self, knob: Knob, hunch: int | None = None) -> None:
        line = self.space.line(self.point, knob)
        self._search(knob, line, hunch)
        if self._value(knob) == line.floor and (joint := self.space.joint_line(self.point, knob)):
            self._search(knob, joint)

    def _search(self, knob: Knob, line: Line, hunch: int | None = None) -> None:
        if line.floor >= line.value or self.space.size(line.at(line.floor)) >= self.space.size(self.point):
            return
        history, place = self.history, knob[0]
        hunch = hunch or self._hunch(knob, line)
        earlier = [point[place] for point in history.numbers if point[place] >= line.value]
        top = max(line.value, self.start[place]) if hunch is None else line.value

        def is_open(value: int) -> bool:
            point = line.at(value)
            return not history.is_settled(point) and self.space.size(point) < self.space.size(self.point)

        for _ in range(_MOST_INVALID + 200):
            on_line = {p[place]: p for p in history.replies if line.at(p[place]) == p}
            failing = [value for value, point in on_line.items() if history.has_failed(point) and value >= line.floor]
            self.point = line.at(min(failing))
            misses = {value: self._miss(point) for value, point in on_line.items() if value < min(failing)}
            prior = threshold.Prior(line.floor, top, self._hints(knob, line, [on_line[v] for v in failing]))
            known = failing if hunch is None else [*failing, *earlier]
            if (value := threshold.next_value(line, prior, known, misses, hunch, is_open)) is None:
                return
            history.ask(line.at(value))

    def _miss(self, point: Point) -> float:
        replies = self.history.replies[point]
        return self.history.miss ** replies[Reply.PASSES] * (_MASKED if replies[Reply.OTHER] else 1)

    def _hunch(self, knob: Knob, line: Line) -> int | None:
        """The largest value that passed while every other number was at least as large as now."""
        values = [
            point[knob[0]]
            for point in self.history.passing
            if line.floor < point[knob[0]] < line.value
            and (here := line.at(point[knob[0]])) != point
            and all(a >= b for a, b in zip(point, here, strict=True))
            and self.history.is_settled(point)
        ]
        return max(values, default=None)

    def _hints(self, knob: Knob, line: Line, failing: list[Point]) -> dict[int, float]:
        """Thresholds that this case in particular suggests."""
        hints: dict[int, float] = defaultdict(float)
        hints[line.floor] += 0.3
        hints[line.value] += 0.06  # it may be the only failing value
        others = {self._value(other) for other in self.space.knobs if other != knob} - {0, 1}
        for other in others:
            for factor in (1, 2, 3, 4, 8, 16):
                hints[other * factor] += 0.01
                hints[other * factor + 1] += 0.01
        # An error that gives a need and a limit: the limit is reached in proportion.
        for point in sorted(failing, key=lambda point: point[knob[0]])[:2]:
            numbers = sorted(set(self.history.numbers[point]) - {0, 1})[-6:]
            pairs = list(itertools.combinations(numbers, 2))
            for limit, need in pairs:
                exact, rest = divmod(point[knob[0]] * limit, need)
                fits = need % point[knob[0]] == 0 if point[knob[0]] else False
                weight = (2 if fits else 0.3) / len(pairs)
                hints[exact + 1] += weight
                hints[exact] += weight * 0.3 * (not rest)
        return hints

    def _nearest_miss(self, knob: Knob) -> int | None:
        place = knob[0]
        tried = (p[place] for p in self.history.replies if put(self.point, {knob: p[place]}) == p)
        return max((value for value in tried if value < self._value(knob)), default=None)

    def _trade(self) -> bool:
        """Gives up some of one dimension for more of another: products, tile padding, one or the other."""
        for knob in self._raised():
            if (miss := self._nearest_miss(knob)) is None:
                continue
            options = [
                (other, point)
                for other in self.space.knobs
                if other != knob and self.start[other[0]] > 0 and (point := self._exchanged(knob, other))
                if self.space.size(point)[0] < self.space.size(self.point)[0]
                or (self._even_trades_pay and frozenset((knob, other)) not in self._traded)
            ]
            options = [(other, point) for other, point in options if not self.history.is_settled(point)]
            if len(options) > 1 and not self._depends_on_others(knob, miss):
                continue
            for other, point in options:
                before, hunch = self.space.size(self.point)[0], point[other[0]] * miss // self._value(knob)
                if not self.history.is_covered(point) and self._take(point):
                    self._traded.add(frozenset((knob, other)))
                    self._lower(other, hunch)
                    self._even_trades_pay = self.space.size(self.point)[0] < 0.95 * before
                    return True
        return False

    def _depends_on_others(self, knob: Knob, miss: int) -> bool:
        """One trial: does a value that just passed fail once the other numbers are large again?"""
        roomy = put(self.point, {knob: miss})
        for other in self.space.knobs:
            if other != knob:
                roomy = self.space.near(roomy, other, max(self.start[other[0]], self._value(other), 2))
        return self.space.is_valid(roomy) and not self.history.is_covered(roomy) and self.history.fails(roomy)

    def _exchanged(self, knob: Knob, other: Knob) -> Point | None:
        """The smallest case with less of `knob` and the same product, unless it is larger than now."""
        line = self.space.line(self.point, knob)
        product = line.value * self._value(other)

        def at(value: int) -> Point:
            return self.space.near(line.at(value), other, -(-product // value))

        def cost(value: int) -> tuple[float, int]:
            point = at(value)
            return self.space.size(point)[0] if point[other[0]] * value >= product else math.inf, value

        floor, step = max(line.floor, line.step), line.step
        values = {floor, math.isqrt(product), *(line.value >> shift for shift in range(1, line.value.bit_length()))}
        values = {-(-value // step) * step for value in values}
        best = min((value for value in values if floor <= value < line.value), key=cost, default=None)
        return at(best) if best and cost(best)[0] <= self.space.size(self.point)[0] else None

    def _scale(self, stuck_only: bool = True) -> bool:
        """Shrinks numbers together, for a failure that needs them equal or in a ratio."""
        knobs = [knob for knob in self._raised() if not stuck_only or self._value(knob) == self.start[knob[0]]]
        before = self.point
        for group in [knobs] if len(knobs) == 2 else [knobs, *map(list, itertools.combinations(knobs[:4], 2))]:
            if len(group) > 1 and all(map(self._value, group)) and self.point == before:
                self._search(group[0], self.space.scaling(self.point, group))
        return self.point != before

    def _balance(self) -> None:
        """Among cases with as many elements, the smallest sum of dimensions."""
        for knob, other in map(sorted, self._traded):
            product = self._value(knob) * self._value(other)
            points = [put(self.point, {knob: d, other: product // d}) for d in divisors(product)]
            if points and self.space.size(best := min(points, key=self.space.size)) < self.space.size(self.point):
                self._take(best)

    def _untie(self) -> None:
        """One side of a tie may be able to broadcast."""
        for knob in self.space.knobs:
            for place in reversed(knob) if len(knob) > 1 else ():
                point = put(self.point, {(place,): 1})
                if self.space.size(point) < self.space.size(self.point):
                    self._take(point)
