"""The fewest steps of a program that still fail. Any subset can run, on inputs that are given to it."""

from collections.abc import Callable, Sequence
from functools import cache

from opspec.reduce.numbers.history import Reply

_OVERLAP = 6  # ops that fail together stand close together, as a rule
_THINNED = 24  # a longer run is left as it is: trying each op would cost more than it tells


def first_failing(
    steps: Sequence[int], test: Callable[[Sequence[int]], Reply], known: bool = False
) -> int | None:
    """Among steps that do not affect each other, though one's failure may come before another's."""
    reply = Reply.FAILS if known else test(steps) if steps else Reply.PASSES
    if reply is Reply.PASSES or len(steps) == 1:
        return steps[0] if reply is Reply.FAILS else None
    half = len(steps) // 2
    found = first_failing(steps[:half], test)
    return found if found is not None else first_failing(steps[half:], test, known=reply is Reply.FAILS)


def shortest_run(count: int, test: Callable[[tuple[int, ...]], bool]) -> list[int]:
    """All `count` steps are known to fail. Finds where the failure first shows, then where it starts."""

    @cache
    def fails(steps: tuple[int, ...]) -> bool:
        return len(steps) == count or test(steps)

    def run(start: int, end: int) -> tuple[int, ...]:
        return tuple(range(max(start, 0), end))

    def first_end(low: int, high: int, start: Callable[[int], int]) -> int:
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (low, middle) if fails(run(start(low), middle)) else (middle, high)
        return high

    # Each trial leaves out what has passed, so all of them together compile the program about once.
    end, length = first_end(0, count, lambda low: low - _OVERLAP), 1
    while length < end and not fails(run(end - length, end)):
        length *= 2
    if not fails(run(end - length, end)):
        return list(range(count))
    passes = length // 2
    while length - passes > 1:
        middle = (length + passes) // 2
        passes, length = (passes, middle) if fails(run(end - middle, end)) else (middle, length)
    start = max(end - length, 0)
    if length > _OVERLAP:  # far apart, so the end was found without the start
        end = first_end(start, end, lambda _: start)
    steps = run(start, end)
    if len(steps) > 2 and fails((start, end - 1)):
        return [start, end - 1]
    for step in steps[1:-1] if 3 < len(steps) <= _THINNED else ():
        if fails(fewer := tuple(other for other in steps if other != step)):
            steps = fewer
    return list(steps)
