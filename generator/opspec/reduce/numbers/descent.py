"""The state that the moves share: the point reached, and what they have learnt about its knobs."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from opspec.reduce.numbers.history import History
from opspec.reduce.numbers.line import LineSearch
from opspec.reduce.numbers.priors import Hints
from opspec.reduce.numbers.space import Knob, Line, Point, Space

# Trials of a move's guess if the failure is flaky. A guess that is missed costs little: the line searches,
# which decide the result, retry for as long as it takes.
_TRIES = 2


@dataclass
class Descent:
    history: History
    start: Point  # the first failing point: how large each number may be when a move needs room
    point: Point  # the failing point reached
    # Knobs that the failure needs only as a product. One is lowered to 2%, not exactly.
    factors: set[Knob] = field(default_factory=set)
    # Knobs that were lowered together, so that each is probably at its least value already.
    pinned: set[Knob] = field(default_factory=set)
    # For each knob that has been searched, the point at which that search ended.
    searched: dict[Knob, Point] = field(default_factory=dict)
    # Points without a number that this descent needs. If one fails, the failure has a second cause.
    leads: list[Point] = field(default_factory=list)

    @property
    def space(self) -> Space:
        return self.history.space

    @property
    def elements(self) -> float:
        return self.space.size(self.point)[0]

    def value(self, knob: Knob) -> int:
        return self.point[knob[0]]

    def raised(self, knobs: Iterable[Knob] | None = None) -> list[Knob]:
        """The knobs above their floor: those that the failure needs, as far as is known."""
        knobs = self.space.knobs if knobs is None else knobs
        return [knob for knob in knobs if self.space.lowest(self.point, [knob]) != self.point]

    def take(self, point: Point | None) -> bool:
        """Goes to the point if it is valid and fails."""
        if point and point != self.point and self.space.is_valid(point) and self.history.fails(point, _TRIES):
            self.point = point
            return True
        return False

    def take_unless_covered(self, point: Point | None) -> bool:
        """The same, but with no trial if a larger case has passed."""
        return point is not None and not self.history.is_covered(point) and self.take(point)

    def search(self, knob: Knob, line: Line, hints: Hints | None = None) -> None:
        """Goes to the least failing point of a line through the present point."""
        if line.floor < line.value and self.space.size(line.at(line.floor)) < self.space.size(self.point):
            self.point = LineSearch(self.history, knob, line, hints or {}, knob in self.factors).run()

    def mark_searched(self, *knobs: Knob) -> None:
        self.searched |= dict.fromkeys(knobs, self.point)
