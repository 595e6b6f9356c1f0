"""Finds the few items of a list that a failure needs. Any subset of the list can be tried."""

import bisect
from collections.abc import Callable, Sequence
from typing import TypeVar

from opspec.reduce.numbers.history import Reply

T = TypeVar("T")


def fewest(items: Sequence[T], fails: Callable[[list[T]], bool]) -> list[T]:
    """All the items together are known to fail. Each item that is needed costs one bisection.

    The shortest failing start of the list ends in an item that is needed. If that item does not fail
    alone, the same is done with the items before it, the nearest first.
    """
    needed: list[int] = []

    def fails_with(places: Sequence[int]) -> bool:
        return fails([items[n] for n in sorted([*needed, *places])])

    candidates = list(range(len(items)))
    while candidates and not (needed and fails_with([])):
        # Ops that fail together stand close together as a rule, so the second is looked for nearby.
        count = _shortest_start(candidates, fails_with, likely_short=len(needed) == 1)
        needed.append(candidates[count - 1])
        candidates = candidates[: count - 1][:: -1 if len(needed) == 1 else 1]
    return [items[n] for n in sorted(needed)]


def _shortest_start(items: list[int], fails: Callable[[Sequence[int]], bool], likely_short: bool) -> int:
    passes, failing = 0, len(items)
    for count in (1, 2, 4, 16) if likely_short else ():
        if count < failing:
            passes, failing = (passes, count) if fails(items[:count]) else (count, failing)
    return bisect.bisect_left(range(failing), True, lo=passes + 1, key=lambda count: fails(items[:count]))


def failing_group(items: Sequence[T], ask: Callable[[Sequence[T]], Reply]) -> list[T]:
    """Halves the items for as long as a half fails. One item's failure may hide another's.

    Gives the smallest group that was seen to fail, or nothing.
    """

    def search(group: Sequence[T], is_suspect: bool) -> list[T]:
        # If a failing group's first half passes, its second half need not be tried as a whole.
        reply = None if is_suspect and len(group) > 1 else ask(group)
        inside: list[T] = []
        if reply is not Reply.PASSES and len(group) > 1:
            half, failed = len(group) // 2, reply in (None, Reply.FAILS)
            inside = search(group[:half], False) or search(group[half:], failed)
        return inside or (list(group) if reply is Reply.FAILS else [])

    return search(items, False) if items else []


def as_many_as_possible(items: Sequence[T], works: Callable[[list[T]], bool]) -> list[T]:
    """For changes of which most are harmless: all at once if that works, and else by halves."""
    taken: list[T] = []

    def take(group: Sequence[T]) -> None:
        if group and works([*taken, *group]):
            taken.extend(group)
        elif len(group) > 1:
            take(group[: len(group) // 2])
            take(group[len(group) // 2 :])

    take(items)
    return taken
