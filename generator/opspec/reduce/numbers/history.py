"""Every trial of a search, and what they say together."""

import enum
import itertools
import math
import operator
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from opspec.reduce.numbers.space import Knob, Point, Space, put

_MISS = 0.03  # the chance of taking a flaky failure for a pass that retries must get below
_MOST_ATTEMPTS = 12  # enough for a failure that shows once in four; rarer ones would take too long


class Reply(enum.Enum):
    FAILS = "the same failure"
    PASSES = "no failure"
    OTHER = "another failure, or no telling"
    INVALID = "the reference rejects it"


class Answer(NamedTuple):
    reply: Reply
    numbers: tuple[int, ...] = ()  # those in the error's text


@dataclass
class Repeats:
    """Trials of cases that were already known to fail. Unlike the others, the search has not chosen them."""

    failed: int = 0
    runs: int = 0

    def add(self, reply: Reply) -> None:
        self.failed += reply is Reply.FAILS
        self.runs += 1

    @property
    def miss(self) -> float:
        """The chance that such a trial passes, by Laplace's rule: never 0 or 1."""
        return (self.runs - self.failed + 1) / (self.runs + 2)


class OutOfBudget(Exception):
    """Raised by a trial, to end the search with what it has."""


class History:
    """`trial` runs one point. A point "has failed" once it has shown the failure, however often it passed."""

    def __init__(self, space: Space, trial: Callable[[Point], Answer]) -> None:
        self.space, self._trial = space, trial
        self.replies: dict[Point, Counter[Reply]] = defaultdict(Counter)
        self.numbers: dict[Point, tuple[int, ...]] = {}  # each failing point, with the numbers in its error
        self.repeats = Repeats()

    def ask(self, point: Point) -> Reply:
        """Runs one trial."""
        return self.record(point, self._trial(point))

    def record(self, point: Point, answer: Answer) -> Reply:
        """Takes in an answer: that of a trial just run, or one known from before."""
        if self.has_failed(point):
            self.repeats.add(answer.reply)
        self.replies[point][answer.reply] += 1
        if answer.reply is Reply.FAILS:
            self.numbers[point] = answer.numbers
        return answer.reply

    def fails(self, point: Point, most: int = _MOST_ATTEMPTS) -> bool:
        """Runs as few trials as it takes to tell, and stops once the point has had `most`."""
        while not self.is_settled(point) and self.replies[point].total() < most:
            self.ask(point)
        return self.has_failed(point)

    def has_failed(self, point: Point) -> bool:
        return point in self.numbers

    def is_invalid(self, point: Point) -> bool:
        return bool(self.replies[point][Reply.INVALID])

    def needs(self, knob: Knob) -> bool:
        """Whether a case has passed that differs from a failing one only in this knob."""
        failing = {put(point, {knob: 0}) for point in self.numbers}
        return any(put(point, {knob: 0}) in failing for point in self.passing)

    def is_settled(self, point: Point) -> bool:
        """Whether another trial of it would tell nothing new."""
        replies = self.replies.get(point, Counter())
        return replies[Reply.PASSES] >= self.attempts or replies.total() > replies[Reply.PASSES]

    @property
    def failing(self) -> list[Point]:
        """The smallest first."""
        return sorted(self.numbers, key=self.space.size)

    @property
    def passing(self) -> list[Point]:
        return [p for p, replies in self.replies.items() if replies[Reply.PASSES] and not self.has_failed(p)]

    @property
    def is_flaky(self) -> bool:
        return any(self.replies[point][Reply.PASSES] for point in self.numbers)

    @property
    def miss(self) -> float:
        """The chance that one trial of a failing case passes."""
        return self.repeats.miss if self.is_flaky else 0

    @property
    def attempts(self) -> int:
        """How often a point must pass before it counts as passing."""
        return attempts_for(self.miss)

    def tried_above(self, point: Point) -> list[Point]:
        """The points that have had a trial and are at least as large in every number."""
        return [other for other, replies in self.replies.items() if replies and _is_above(other, point)]

    def passing_above(self, point: Point) -> list[Point]:
        return [other for other in self.passing if _is_above(other, point)]

    def is_covered(self, point: Point) -> bool:
        """Whether a larger case has passed, so that this one probably passes too.

        A pass that is larger than a failure does not count: it did not pass for being too small.
        """
        return not self.has_failed(point) and any(
            self.is_settled(passed) and not any(_is_above(passed, failed) for failed in self.numbers)
            for passed in self.passing_above(point)
        )

    def failing_values(self, knob: Knob) -> set[int]:
        return {point[knob[0]] for point in self.numbers}

    def error_gives_limit(self, point: Point, knob: Knob) -> bool:
        """Whether the error shows that this knob is just over a limit: "needs 4104 bytes of 4096" at 513."""
        value = point[knob[0]]
        return value > 1 and any(
            need % value == 0 and need - need // value <= limit < need
            for need, limit in itertools.permutations(self.numbers[point], 2)
        )

    def alignment(self, point: Point, knob: Knob) -> int:
        """What the failure needs this knob to be a multiple of, as far as the trials show; else 1.

        That 512 and 768 fail shows no alignment. It takes a larger case, such as 600, that did not fail.
        """
        failing = self.failing_values(knob)
        common = math.gcd(*failing)
        if len(failing) < 2 or common < 2:
            return 1
        return common if any(other[knob[0]] % common for other in self.tried_above(point)) else 1


def attempts_for(miss: float) -> int:
    """How many passes clear a case, if one trial of a failing case passes with this chance (below 1)."""
    return min(math.ceil(math.log(_MISS) / math.log(miss)), _MOST_ATTEMPTS) if miss else 1


def _is_above(point: Point, other: Point) -> bool:
    return all(map(operator.ge, point, other))
