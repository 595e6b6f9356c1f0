"""Every trial of a search, and what they say together."""

import enum
import math
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import NamedTuple

from opspec.reduce.numbers.space import Knob, Point, Space, put

_MISS = 0.03  # the chance of taking a flaky failure for a pass that retries must get below
_MOST_ATTEMPTS = 12


class Reply(enum.Enum):
    FAILS = "the same failure"
    PASSES = "no failure"
    OTHER = "another failure, or no telling"
    INVALID = "the reference rejects it"


class Answer(NamedTuple):
    reply: Reply
    numbers: tuple[int, ...] = ()  # those in the error's text


class OutOfBudget(Exception):
    pass


class History:
    def __init__(self, space: Space, trial: Callable[[Point], Answer]) -> None:
        self.space, self._trial = space, trial
        self.replies: dict[Point, Counter[Reply]] = defaultdict(Counter)
        self.numbers: dict[Point, tuple[int, ...]] = {}
        self._repeats: Counter[Reply] = Counter()  # of cases known to fail; free of the search's bias

    def ask(self, point: Point) -> Reply:
        """Runs one trial."""
        return self.record(point, self._trial(point))

    def record(self, point: Point, answer: Answer) -> Reply:
        if self.has_failed(point):
            self._repeats[answer.reply] += 1
        self.replies[point][answer.reply] += 1
        if answer.reply is Reply.FAILS:
            self.numbers[point] = answer.numbers
        return answer.reply

    def fails(self, point: Point) -> bool:
        """Runs as few trials as it takes to tell."""
        while not self.is_settled(point):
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
    def repeats(self) -> tuple[int, int]:
        """How often a failing case failed again, and how often one was run again."""
        return self._repeats[Reply.FAILS], self._repeats.total()

    @property
    def miss(self) -> float:
        """The chance that one trial of a failing case passes."""
        failed, runs = self.repeats
        return (runs - failed + 1) / (runs + 2) if self.is_flaky else 0

    @property
    def attempts(self) -> int:
        miss = self.miss
        return min(math.ceil(math.log(_MISS) / math.log(miss)), _MOST_ATTEMPTS) if miss else 1

    def passing_above(self, point: Point) -> list[Point]:
        """The cases that passed and are at least as large in every number."""
        return [p for p in self.passing if all(a >= b for a, b in zip(p, point, strict=True))]

    def is_covered(self, point: Point) -> bool:
        return any(map(self.is_settled, self.passing_above(point)))
