"""The passes that walk from a failing case down to a smaller one."""

import itertools
import math

from opspec.reduce.numbers import moves
from opspec.reduce.numbers.history import History
from opspec.reduce.numbers.line import LineSearch
from opspec.reduce.numbers.space import Knob, Line, Point, divisors, put

_GAIN = 0.94  # a trade between equals is tried at this share of the product; less gain is not worth a search
_TILES = (8, 16, 32, 64, 128)
_RATIOS = (1, 2, 3, 4, 8, 16, 32, 64)


class Descent:
    def __init__(self, history: History, start: Point, point: Point) -> None:
        self.history, self.space = history, history.space
        self.start, self.point = start, point
        self.leads: list[Point] = []  # cases that lack what this one needs, and may fail for another reason
        self._factors: set[Knob] = set()  # the failure needs their product, not any one of them
        self._pinned: set[Knob] = set()  # probably at their least value already
        self._settled: dict[Knob, Point] = {}  # where each knob's last search ended

    def run(self) -> None:
        self._drop(self.space.knobs)
        self._gather()
        self._sweep()
        while self._loosen() or self._trade():
            self._sweep()
        shaped = self.point
        self._drop(self.space.arguments)
        for knob in self.space.arguments:
            self._lower(knob)
        if self.point != shaped:  # a smaller window or k may leave room for smaller inputs
            self._settled.clear()
            self._sweep()

    def polish(self) -> None:
        self._balance()
        self._untie()

    def _take(self, point: Point | None) -> bool:
        if (
            not point
            or point == self.point
            or not self.space.is_valid(point)
            or not self.history.fails(point)
        ):
            return False
        self.point = point
        return True

    def _value(self, knob: Knob) -> int:
        return self.point[knob[0]]

    def _raised(self, knobs: list[Knob] | None = None) -> list[Knob]:
        """The knobs above their floor: those that the failure needs, as far as is known."""
        knobs = self.space.knobs if knobs is None else knobs
        return [knob for knob in knobs if self.space.lowest(self.point, [knob]) != self.point]

    def _drop(self, knobs: list[Knob]) -> None:
        """Takes many numbers to their floor at once. Most bugs need one or two, and often large ones."""
        raised = sorted(self._raised(knobs), key=self._value)
        self._drop_halves(raised, whole_first=knobs is self.space.arguments)

    def _drop_halves(self, knobs: list[Knob], whole_first: bool) -> None:
        if len(knobs) == 1 and knobs == self._raised() and self._value(knobs[0]) > 4:
            return  # the last one is probably needed, and its own search tries the floor in due course
        if (whole_first or len(knobs) == 1) and self._take(self.space.lowest(self.point, knobs)):
            return
        if len(knobs) > 1:
            before, half = self.point, len(knobs) // 2
            self._drop_halves(knobs[:half], whole_first=True)
            self._drop_halves(knobs[half:], whole_first=self.point == before and len(knobs) - half > 2)

    def _gather(self) -> None:
        """If the failure needs a product, one long dimension takes one search instead of several."""
        raised = self._raised()
        for earlier, later in reversed(list(itertools.pairwise(raised))):
            self._exchange(later, earlier)
        # Padding makes the last dimensions count for more, so length does most in the first.
        if heaviest := next((knob for knob in self._raised() if knob in self._factors), None):
            for idle in [k for k in self.space.knobs if k < raised[0] and self.start[k[0]] > 0][:2]:
                if heaviest in self._raised():
                    self._exchange(heaviest, idle)
        for knob, other in itertools.permutations(self._raised(), 2):
            if {knob, other} & self._factors and self._is_smaller(self._exchanged(knob, other), _GAIN):
                self._exchange(knob, other)

    def _exchange(self, knob: Knob, other: Knob) -> None:
        if self._take(self._exchanged(knob, other) or self._exchanged(other, knob)):
            self._factors |= {knob, other}

    def _is_smaller(self, point: Point | None, share: float) -> bool:
        return bool(point and self.space.size(point)[0] < share * self.space.size(self.point)[0])

    def _sweep(self) -> None:
        factors = [knob for knob in self._raised() if knob in self._factors and knob not in self._settled]
        equals = [
            k for k in self._raised() if sum(self._value(k) == self._value(o) for o in self._raised()) > 1
        ]
        if not self._settled:
            self._scale(factors if len(factors) > 1 else equals[:2], sure=True)
        while pending := [knob for knob in self.space.knobs if self._may_move(knob)]:
            knob = min(pending, key=self._value)
            before, again = self._value(knob), knob in self._settled
            self._lower(knob)
            # Stuck where it began, or freed again by another: either way they may have to move together.
            if (self._value(knob) == before) != again and knob in self._raised() and knob not in self._pinned:
                for other in self._raised():
                    if other != knob and (again or other not in self._settled):
                        self._scale([knob, other], sure=False)

    def _may_move(self, knob: Knob) -> bool:
        """Not searched yet; or held up, by validity or by a ratio, by a number that has shrunk since."""
        if (then := self._settled.get(knob)) is None:
            return True
        if then == self.point:
            return False
        value, shrunk = self._value(knob), [a for a, b in zip(then, self.point, strict=True) if a > b]
        if self.space.lowest(then, [knob]) == then:
            return self.space.lowest(self.point, [knob]) != self.point or bool(
                self.space.joint_line(self.point, knob)
            )
        return any(
            abs(value - was * ratio) <= 1 or abs(value - was / ratio) <= 1
            for was in shrunk
            for ratio in _RATIOS
        )

    def _lower(self, knob: Knob, hints: dict[int, float] | None = None) -> None:
        line = self.space.line(self.point, knob)
        hints = hints or ({line.value: 12} if knob in self._pinned else {})
        self._search(knob, line, hints)
        if knob in self._pinned and self._value(knob) < line.value:
            self._pinned.clear()
        if self._value(knob) == line.floor and (joint := self.space.joint_line(self.point, knob)):
            self._search(knob, joint, {joint.floor: 1})
        self._settled[knob] = self.point

    def _search(self, knob: Knob, line: Line, hints: dict[int, float]) -> None:
        if line.floor < line.value and self.space.size(line.at(line.floor)) < self.space.size(self.point):
            self.point = LineSearch(self.history, knob, line, hints, is_product=knob in self._factors).run()

    def _scale(self, knobs: list[Knob], sure: bool) -> None:
        """Shrinks numbers together, for a failure that needs them equal, in a ratio, or as a product."""
        if len(knobs) < 2 or not all(map(self._value, knobs)):
            return
        line = self.space.scaling(self.point, knobs, exact=not self._factors.issuperset(knobs))
        if line.floor < line.value and (sure or self._take(line.at(line.value - line.step))):
            before = self.point
            self._search(knobs[0], line, {})
            if self._factors.issuperset(knobs):
                self._settled |= dict.fromkeys(knobs, self.point)
            elif self.point != before or not sure:
                self._pinned |= set(knobs)

    def _loosen(self) -> bool:
        """Numbers that shrank together may not have needed each other."""
        for knob in self._raised():
            line = self.space.line(self.point, knob)
            common = math.gcd(*(point[knob[0]] for point in self.history.numbers))  # it may need a multiple
            step = math.lcm(common, line.step) if common < line.value else line.step
            point = line.at(int(line.value * _GAIN) // step * step)
            covered = any(passed[knob[0]] % step == 0 for passed in self.history.passing_above(point))
            if point[knob[0]] >= line.floor and not covered and self._take(point):
                self._factors.discard(knob)
                self._pinned.clear()
                self._lower(knob)
                return True
        return False

    def _nearest_miss(self, knob: Knob) -> int | None:
        then, place = self._settled.get(knob, self.point), knob[0]
        tried = (point[place] for point in self.history.replies if put(then, {knob: point[place]}) == point)
        return max((value for value in tried if value < self._value(knob)), default=None)

    def _trade(self) -> bool:
        """Gives up some of one dimension for more of another: tile padding, a product, one or the other."""
        raised = self._raised()
        for knob in raised:
            value, miss = self._value(knob), self._nearest_miss(knob)
            if miss is None:
                continue
            others = [other for other in self.space.knobs if other != knob and self.start[other[0]] > 0]
            cheaper = {o: p for o in others if (p := self._exchanged(knob, o)) and self._is_smaller(p, _GAIN)}
            is_factor = knob in self._factors
            if not (cheaper or _is_padded(value) or (len(raised) == 1 and not is_factor)):
                continue
            # One trial: does a value that just passed fail once the other numbers are large again?
            roomy = None if is_factor else moves.roomy(self.space, self.point, self.start, knob, miss)
            if roomy and not (self._is_open(roomy) and self.history.fails(roomy)):
                continue
            others.sort(key=lambda other: other not in cheaper)
            if any(self._trade_with(knob, other, cheaper.get(other)) for other in others):
                return True
            if roomy and value > 3:
                self.leads.append(self.space.lowest(roomy, [knob]))
        return False

    def _is_open(self, point: Point) -> bool:
        return self.space.is_valid(point) and not self.history.is_covered(point)

    def _take_if_smaller(self, point: Point | None) -> bool:
        return bool(point and self._is_smaller(point, 1) and self._is_open(point) and self._take(point))

    def _trade_with(self, knob: Knob, other: Knob, cheaper: Point | None) -> bool:
        """`cheaper` has the same product in fewer elements, as where the inputs add up."""
        value, most = self._value(knob), _GAIN * self.space.size(self.point)[0]
        if not cheaper:
            if not self._take_if_smaller(self._exchanged(knob, other, _GAIN)):
                return False
            whole = self._settled.get(other, self.point)[other[0]] if self._value(knob) == 1 else 1
            tiles = _TILES if _is_padded(value) else ()
            self._lower(other, {(value - 1) // tile * max(whole, 1) + 1: 0.5 for tile in tiles})
        elif self._take_if_smaller(cheaper):  # the product was at its least, and is about the same
            self._factors |= {knob, other}
            self._settled |= dict.fromkeys((knob, other), self.point)
        elif self._take_if_smaller(moves.inflated(self.space, cheaper, knob, other, most)):
            self._factors |= {knob, other}
            self._scale([knob, other], sure=True)
        else:
            return False
        return True

    def _exchanged(self, knob: Knob, other: Knob, share: float = 1) -> Point | None:
        return moves.exchanged(self.space, self.point, knob, other, share)

    def _balance(self) -> None:
        """Among cases with as many elements, the smallest sum of dimensions."""
        heaviest = max(sorted(self._factors), key=self._value, default=None)
        for other in sorted(self._factors - {heaviest})[-1:] if heaviest else ():
            assert heaviest
            product = self._value(heaviest) * self._value(other)
            points = [put(self.point, {heaviest: d, other: product // d}) for d in divisors(product)]
            if points and self.space.size(best := min(points, key=self.space.size)) < self.space.size(
                self.point
            ):
                self._take(best)

    def _untie(self) -> None:
        """One side of a tie may be able to broadcast."""
        for knob in self.space.knobs:
            for place in reversed(knob) if len(knob) > 1 else ():
                point = put(self.point, {(place,): 1})
                if self.space.size(point) < self.space.size(self.point):
                    self._take(point)


def _is_padded(value: int) -> bool:
    """One more than whole tiles."""
    return value % _TILES[0] == 1
