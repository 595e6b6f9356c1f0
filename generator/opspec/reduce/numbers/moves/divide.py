"""Moves for a failure that needs one number to divide another, or not to divide it.

Of such a pair, the smaller knob is the divisor and the larger the dividend.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

from opspec.reduce.numbers.descent import Descent
from opspec.reduce.numbers.space import Knob, Line, Point, put, round_up

_REMAINDERS = ({0}, {1})  # that a failure may need: whole blocks, or a last block of one element


def lower_divisor(descent: Descent, divisor: Knob) -> bool:
    """Lowers a knob while another stays a multiple of it, or one more, if that is so in every failure.

    For `fails when n % d == 0 and d > 30 and n > d`, d alone gets from (768, 96) only to 32, a divisor of
    768. With n rounded up to follow it, d gets to 31. Then n goes down in steps of 31.
    """
    for dividend in _dividends(descent, divisor):
        if (remainders := _remainders(descent, dividend, divisor)) not in _REMAINDERS:
            continue
        line = _line_with_remainder(descent, dividend, divisor, remainder := min(remainders))
        for value in _probes(descent, dividend, divisor):
            if value < line.floor or remainder in _passing_remainders(descent, dividend, divisor, value):
                break
            if _search_if_fails(descent, divisor, line, value):
                _lower_dividend(descent, dividend, divisor)
                return True
    return False


def step_over_whole_blocks(descent: Descent) -> bool:
    """Where no failure divides evenly, a pass just below the result may be due only to its doing so.

    For `fails when n % d != 0 and n >= 100`, the knobs stop at (100, 3), since 2 divides 100. The smallest
    case is (101, 2). Likewise n may stop at 17 with d = 4, though 15 fails.
    """
    for divisor, dividend in _pairs(descent):
        if 0 in _remainders(descent, dividend, divisor):
            continue
        size, total = descent.value(divisor), descent.value(dividend)
        # Whether the next lower divisor has only divided evenly: in its passes, or else in the result.
        if size > 2 and (
            _passing_remainders(descent, dividend, divisor, size - 1) or {total % (size - 1)}
        ) == {0}:
            line = _line_with_partial_block(descent, dividend, divisor)
            if _search_if_fails(descent, divisor, line, size - 1):
                descent.searched.pop(dividend, None)
                return True
        if total % size == 1 and total > 2 * size and descent.take(put(descent.point, {dividend: total - 2})):
            descent.searched.pop(dividend, None)
            return True
    return False


def trade_quotient_for_divisor(descent: Descent) -> bool:
    """One block fewer, of a larger size, may be the smaller case.

    For `fails when n % d == 0 and d > 30 and n > 100`, (102, 34) has fewer elements than (124, 31).
    """
    for divisor, dividend in _pairs(descent):
        size, total = descent.value(divisor), descent.value(dividend)
        fewer = total // size - 1
        if not fewer or _remainders(descent, dividend, divisor) != {0}:
            continue
        line = _line_with_quotient(descent.point, dividend, divisor, fewer)
        sizes = range(total // fewer, size, -1)
        largest = next((x for x in sizes if descent.space.size(line.at(x))[0] < descent.elements), None)
        if largest and _search_if_fails(descent, divisor, line, largest):
            descent.mark_searched(dividend)
            return True
    return False


def _pairs(descent: Descent) -> list[tuple[Knob, Knob]]:
    return [(divisor, dividend) for divisor in descent.raised() for dividend in _dividends(descent, divisor)]


def _dividends(descent: Descent, divisor: Knob) -> list[Knob]:
    value = descent.value(divisor)
    if value < 2 or divisor in descent.factors:
        return []
    return [knob for knob in descent.raised() if knob != divisor and descent.value(knob) >= value]


def _remainders(descent: Descent, dividend: Knob, divisor: Knob) -> set[int]:
    """Those of all failures."""
    return {point[dividend[0]] % max(point[divisor[0]], 1) for point in descent.history.numbers}


def _passing_remainders(descent: Descent, dividend: Knob, divisor: Knob, value: int) -> set[int]:
    """Those with which the divisor has passed at this value, while the other numbers were no lower."""
    passes = descent.history.passing_above(put(descent.point, {divisor: value}))
    return {point[dividend[0]] % value for point in passes if point[divisor[0]] == value}


def _probes(descent: Descent, dividend: Knob, divisor: Knob) -> Iterator[int]:
    """The divisors to try before a search. A search starts from the first that fails."""
    value, history = descent.value(divisor), descent.history
    if all(point[dividend[0]] == point[divisor[0]] for point in history.numbers):
        yield (value + 1) // 2  # they have always been equal, so two blocks are the next smallest case
        return
    yield value - 1
    if all(failed % 2 == 0 for failed in history.failing_values(divisor)):
        yield value - 2


def _search_if_fails(descent: Descent, divisor: Knob, line: Line, value: int) -> bool:
    if not descent.take(line.at(value)):
        return False
    descent.search(divisor, replace(line, value=value))
    descent.mark_searched(divisor)
    return True


def _line_with_remainder(descent: Descent, dividend: Knob, divisor: Knob, remainder: int) -> Line:
    """The divisor's line, with the dividend rounded up to leave this remainder."""
    point, whole = descent.point, descent.value(dividend) - remainder
    # If the count of blocks has always been even, say, it stays so.
    blocks = math.gcd(*(p[dividend[0]] // max(p[divisor[0]], 1) for p in descent.history.numbers)) or 1

    def at(value: int) -> Point:
        return put(point, {divisor: value, dividend: round_up(whole, blocks * value) + remainder})

    return Line(at, point[divisor[0]], max(descent.space.low(divisor), remainder + 1), keeps_remainder=True)


def _line_with_partial_block(descent: Descent, dividend: Knob, divisor: Knob) -> Line:
    """The divisor's line, with the dividend one higher wherever it would be a multiple."""
    point, total = descent.point, descent.value(dividend)

    def at(value: int) -> Point:
        return put(point, {divisor: value, dividend: total if total % value else total + 1})

    return Line(at, point[divisor[0]], max(descent.space.low(divisor), 2), keeps_remainder=True)


def _line_with_quotient(point: Point, dividend: Knob, divisor: Knob, quotient: int) -> Line:
    """The divisors above the present one, each with the dividend that gives this many whole blocks."""

    def at(value: int) -> Point:
        return put(point, {divisor: value, dividend: quotient * value})

    above = point[divisor[0]] + 1
    return Line(at, above, floor=above, keeps_remainder=True)


def _lower_dividend(descent: Descent, dividend: Knob, divisor: Knob) -> None:
    """Searches the count of blocks."""
    point, block = descent.point, descent.value(divisor)
    count, remainder = divmod(descent.value(dividend), block)

    def at(value: int) -> Point:
        return put(point, {dividend: value * block + remainder})

    line = descent.space.line_down(at, count, low=1, step=1)
    descent.search(dividend, replace(line, block=block, keeps_remainder=True))
    descent.mark_searched(dividend, divisor)
