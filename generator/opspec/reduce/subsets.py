"""Finds the few items of a list that a failure needs. Any subset of the list can be tried."""

import itertools
from collections.abc import Callable, Sequence
from typing import TypeVar

from opspec.reduce.numbers.history import Reply

T = TypeVar("T")

_MOST = 0.85


def fewest(
    items: Sequence[T],
    fails: Callable[[list[T]], bool],
    weights: Sequence[float] = (),
    may_pass: bool = False,
) -> list[T]:
    """Each item that is needed costs one bisection.

    The shortest failing start of the list ends in an item that is needed. If that item does not fail
    alone, the same is done with the items before it, the nearest first. `weights` say how likely each
    item is to be needed. All items together are known to fail, unless `may_pass`; then it may give nothing.
    """
    needed: list[int] = []

    def fails_with(places: Sequence[int]) -> bool:
        return fails([items[n] for n in sorted([*needed, *places])])

    candidates = list(range(len(items)))
    while candidates and not (needed and fails_with([])):
        # Ops that fail together stand close together as a rule, so the second is looked for nearby.
        nearness = [1 / (distance + 1) for distance in range(len(candidates))]
        chances = nearness if len(needed) == 1 else weights if weights and not needed else [1] * len(nearness)
        if not (count := _shortest_start(candidates, fails_with, chances, may_pass=may_pass and not needed)):
            return []
        needed.append(candidates[count - 1])
        candidates = candidates[: count - 1][:: -1 if len(needed) == 1 else 1]
    return [items[n] for n in sorted(needed)]


def _shortest_start(
    items: list[int], fails: Callable[[Sequence[int]], bool], chances: Sequence[float], may_pass: bool
) -> int | None:
    """Each trial halves the chances that are left."""
    sums = [0, *itertools.accumulate(chances)]
    passes, failing = 0, len(items)
    while failing - passes > 1:
        # A start that fails answers for the whole list, so that is tried only once most of it has passed.
        if may_pass and failing == len(items) and sums[passes] >= _MOST * sums[-1]:
            if not fails(items):
                return None
            may_pass = False
        middle = (sums[passes] + sums[failing]) / 2
        count = min(range(failing - 1, passes, -1), key=lambda count: abs(sums[count] - middle))
        passes, failing = (passes, count) if fails(items[:count]) else (count, failing)
    return None if may_pass and failing == len(items) and not fails(items) else failing


class _MayBeHidden(Exception):
    pass


def failing_group(
    items: Sequence[T], ask: Callable[[Sequence[T]], Reply], weights: Sequence[float] = ()
) -> list[T]:
    """The smallest group that was seen to fail, or nothing. One item's failure may hide another's."""

    def fails(group: list[T]) -> bool:
        if (reply := ask(group)) not in (Reply.FAILS, Reply.PASSES):
            raise _MayBeHidden
        return reply is Reply.FAILS

    try:
        return fewest(items, fails, weights, may_pass=True)
    except _MayBeHidden:
        return fewest(_failing_half(items, ask), lambda group: ask(group) is Reply.FAILS)


def _failing_half(items: Sequence[T], ask: Callable[[Sequence[T]], Reply]) -> list[T]:
    """Halves the items for as long as a half does not pass."""

    def search(group: Sequence[T], is_suspect: bool) -> list[T]:
        # If a failing group's first half passes, its second half need not be tried as a whole.
        reply = None if is_suspect and len(group) > 1 else ask(group)
        inside: list[T] = []
        if reply is not Reply.PASSES and len(group) > 1:
            half, failed = len(group) // 2, reply in (None, Reply.FAILS)
            inside = search(group[:half], False) or search(group[half:], failed)
        return inside or (list(group) if reply is Reply.FAILS else [])

    return search(items, False)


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
