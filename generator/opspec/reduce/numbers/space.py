"""The valid cases around a spec. Ties and divisibility are learnt by asking, not from a table of ops."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

Point = tuple[int, ...]
Knob = tuple[int, ...]  # the places in a point that hold one tied value
Size = tuple[float, int, int]  # elements, the sum of the dimensions, the sum of the other numbers

_LARGEST_TIE = 3  # a larger tie is found only if it has all the equal numbers that are left
_MEASURES_KEPT = 8192  # far more than one search asks for; it bounds the memory of a long campaign
_LARGEST_TRIAL_DIVISOR = 100_000  # keeps huge numbers quick, at the cost of some of their divisors
_MOST_COMBINATIONS = 300  # of equal numbers, tried as ties; enough for pairs and triples among twelve


@dataclass(frozen=True)
class Number:
    """One integer of a spec, and the values that the spec allows it."""

    name: str
    start: int
    low: int = 1
    high: int | None = None
    step: int = 1
    is_size: bool = True  # a dimension of an input
    may_be_empty: bool = True  # when fuzzing


@dataclass(frozen=True)
class Line:
    """The cases reached by turning one knob, with whatever must follow it."""

    at: Callable[[int], Point]  # the point at which the knob has a value
    value: int  # the knob's present value
    floor: int
    step: int = 1
    block: int = 1  # a value counts blocks of this size in the knob
    # Its points share the remainder of one knob by another. Then a lower value is wanted even where the case
    # is larger for it, and a pass off the line says nothing about it.
    keeps_remainder: bool = False
    is_window: bool = False  # its value is in a window


class Space:
    def __init__(
        self, numbers: Sequence[Number], measure: Callable[[Point], int | None], shapes_only: bool = False
    ) -> None:
        """`measure` gives a case's elements, or None if it is invalid. With `shapes_only`, arguments stay."""
        self.numbers, self.shapes_only = numbers, shapes_only
        self.start: Point = tuple(number.start for number in numbers)
        self._measure = lru_cache(maxsize=_MEASURES_KEPT)(measure)

    def elements(self, point: Point) -> int | None:
        for number, value in zip(self.numbers, point, strict=True):
            empty = value == 0 and number.may_be_empty
            if (value < number.low and not empty) or value > (number.high or value) or value % number.step:
                return None
        return self._measure(point)

    def is_valid(self, point: Point) -> bool:
        return self.elements(point) is not None

    def size(self, point: Point) -> Size:
        """The order of "smaller". An invalid point is larger than any other."""
        elements = self.elements(point)
        sizes = sum(value for number, value in zip(self.numbers, point, strict=True) if number.is_size)
        return math.inf if elements is None else elements, sizes, sum(point) - sizes

    def name(self, knob: Knob) -> str:
        return min((self.numbers[place] for place in knob), key=lambda number: not number.is_size).name

    def low(self, knob: Knob) -> int:
        return max(self.numbers[place].low for place in knob)

    @cached_property
    def knobs(self) -> list[Knob]:
        """Those that shape the case; the rest are `arguments`."""
        return [knob for knob in self._ties if not self._is_argument(knob)]

    @cached_property
    def arguments(self) -> list[Knob]:
        return [] if self.shapes_only else [knob for knob in self._ties if knob not in self.knobs]

    def _is_argument(self, knob: Knob) -> bool:
        """A stride or a k: it moves freely, and no tensor changes with it."""
        if any(self.numbers[place].is_size for place in knob):
            return False
        moved = (put(self.start, {knob: self.start[knob[0]] + change}) for change in (-1, 1))
        sizes = {self.elements(point) for point in moved} - {None}
        return sizes == {self.elements(self.start)}

    @cached_property
    def _ties(self) -> list[Knob]:
        """Equal numbers are one knob where none of them can move without the others."""
        knobs: list[Knob] = []
        for value in set(self.start):
            rest = [place for place, start in enumerate(self.start) if start == value]
            if len(rest) > 1:
                groups = (
                    group
                    for count in range(1, _LARGEST_TIE + 1)
                    for group in itertools.combinations(tuple(rest), count)
                )
                for group in list(itertools.islice(groups, _MOST_COMBINATIONS)):
                    if set(group) <= set(rest) and self._moves(group):
                        knobs.append(group)
                        rest = [place for place in rest if place not in group]
            is_one_tie = len(rest) > _LARGEST_TIE and self._moves(tuple(rest))
            knobs += [tuple(rest)] if is_one_tie else [(place,) for place in rest]
        return sorted(knobs)

    def _moves(self, knob: Knob) -> bool:
        # Never to 1: broadcasting lets almost any dimension go there alone.
        value = self.start[knob[0]]
        tries = [max(2 * value, 2), value // smallest_factor(value), value - 1]
        return any(self.is_valid(put(self.start, {knob: other})) for other in tries if other > 1)

    def step(self, point: Point, knob: Knob) -> int:
        """What the knob must be a multiple of, while the others stay."""
        value = point[knob[0]]
        for step in divisors(value):
            if any(
                self.is_valid(put(point, {knob: other})) for other in (value + step, value - step) if other
            ):
                return step
        return max(value, 1)

    def line(self, point: Point, knob: Knob) -> Line:
        """One knob turned, while the others stay."""

        def at(value: int) -> Point:
            return put(point, {knob: value})

        value, low = point[knob[0]], self.low(knob)
        if value <= low:
            return Line(at, value, value)
        return self.line_down(at, value, low, self.step(point, knob))

    def scaling(self, point: Point, knobs: Sequence[Knob], exact: bool = True) -> Line:
        """All the knobs in proportion, counted by the first. Unless `exact`, the others are rounded down."""
        values = [point[knob[0]] for knob in knobs]
        step = values[0] // math.gcd(*values) if exact else 1

        def at(value: int) -> Point:
            scaled = {knob: was * value // values[0] for knob, was in zip(knobs, values, strict=True)}
            return put(point, {knob: max(new, 1) for knob, new in scaled.items()})  # never empty by rounding

        return self.line_down(at, values[0], max(self.low(knobs[0]), 1), step)

    def joint_line(self, point: Point, knob: Knob) -> Line | None:
        """For a knob that cannot go lower alone: the fewest others that must come along.

        In `x.reshape(8, 64)` the 64 moves only with x's 512, in proportion. In `x[2:] + y` the two lengths
        move by the same amount.
        """
        value = point[knob[0]]
        if value <= max(self.low(knob), 1):
            return None
        others = [other for other in (*self.knobs, *self.arguments) if other != knob and point[other[0]] > 1]
        related = [other for other in others if math.gcd(point[other[0]], value) > 1]

        def shrinks(line: Line) -> bool:
            return line.floor < value and self.size(line.at(line.floor)) < self.size(point)

        singles = [self.scaling(point, [knob, other]) for other in related]
        for line in itertools.chain(singles, (self._shifting(point, knob, other) for other in others)):
            if shrinks(line):
                return line
        if len(related) < 2 or not shrinks(self.scaling(point, [knob, *related])):
            return None
        for other in list(related):
            if shrinks(self.scaling(point, [knob, *(kept for kept in related if kept != other)])):
                related.remove(other)
        return self.scaling(point, [knob, *related])

    def _shifting(self, point: Point, knob: Knob, other: Knob) -> Line:
        """Two knobs lowered by the same amount."""
        value = point[knob[0]]

        def at(new: int) -> Point:
            return put(point, {knob: new, other: point[other[0]] + new - value})

        return self.line_down(at, value, max(self.low(knob), value - point[other[0]] + 1), 1)

    def line_down(self, at: Callable[[int], Point], value: int, low: int, step: int) -> Line:
        """The line from `value` to its floor, which is found by asking which values are valid."""

        def valid(other: int) -> bool:
            return self.is_valid(at(other))

        if valid(low) and low % step == 0:
            return Line(at, value, low, step)
        # A count of groups is valid at divisors only; a size from some least value upwards.
        floor = next(
            (other for other in divisors(value) if other >= low and other % step == 0 and valid(other)), value
        )
        bad, good = (low - 1) // step, floor // step
        while good - bad > 1:
            middle = (bad + good) // 2
            bad, good = (bad, middle) if valid(middle * step) else (middle, good)
        return Line(at, value, good * step, step)

    def lowest(self, point: Point, knobs: Iterable[Knob]) -> Point:
        """The point with these knobs as low as they go alone."""
        knobs = list(knobs)
        while True:
            before = point
            for knob in knobs:
                lowered = put(point, {knob: self.low(knob)})
                if not self.is_valid(lowered):
                    line = self.line(point, knob)
                    lowered = line.at(line.floor)
                point = min(point, lowered, key=self.size)
            if point == before:
                return point

    def near(self, point: Point, knob: Knob, value: int) -> Point:
        """A valid case with the knob at or just above the value, or else the point as it is."""
        for moved in self._moved(point, knob, value):
            if self.is_valid(moved):
                return moved
        return point

    def _moved(self, point: Point, knob: Knob, value: int) -> Iterator[Point]:
        yield put(point, {knob: value})
        step, was = self.step(point, knob), point[knob[0]]
        yield put(point, {knob: round_up(value, step)})
        for other in self.knobs:  # a reshape: one factor moves with the product
            if other != knob and was and point[other[0]] * value % was == 0:
                yield put(point, {knob: value, other: point[other[0]] * value // was})


def put(point: Point, values: Mapping[Knob, int]) -> Point:
    """The point with these knobs set."""
    changed = list(point)
    for knob, value in values.items():
        for place in knob:
            changed[place] = value
    return tuple(changed)


def round_up(value: int, step: int) -> int:
    return -(-value // step) * step


@lru_cache(maxsize=1024)
def divisors(value: int) -> list[int]:
    small = [d for d in range(1, min(math.isqrt(value), _LARGEST_TRIAL_DIVISOR) + 1) if value % d == 0]
    return sorted({*small, *(value // d for d in small)})


def smallest_factor(value: int) -> int:
    return divisors(value)[1] if value > 1 else 1
