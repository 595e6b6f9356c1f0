"""Moves for a failure that needs one number to divide another, or not to divide it."""

from dataclasses import replace

from opspec.reduce.numbers.descent import Descent
from opspec.reduce.numbers.space import Knob, Line, Point, put, round_up


def lower_divisor(descent: Descent, divisor: Knob) -> bool:
    """Lowers a knob while another stays a multiple of it, if that is so in every failure.

    For `fails when n % d == 0 and d > 30 and n > d`, d alone gets from (768, 96) only to 32, a divisor of
    768. With n rounded up to follow it, it gets to (775, 31). Then n goes down in steps of 31.
    """
    for multiple in _larger_knobs(descent, divisor):
        if not _always_divides(descent, multiple, divisor):
            continue
        line = _line_with_remainder(descent, multiple, divisor, divides=True)
        if _probe_and_search(descent, divisor, multiple, line):
            _lower_multiple(descent, multiple, divisor)
            return True
    return False


def lower_non_divisor(descent: Descent) -> bool:
    """Lowers a knob whose last pass may be due only to its dividing another.

    For `fails when n % d != 0 and n >= 100`, the knobs stop at (100, 3), since 2 divides 100. The smallest
    case is (101, 2).
    """
    for divisor in descent.raised():
        for multiple in _larger_knobs(descent, divisor):
            if 0 in _remainders(descent, multiple, divisor):
                continue
            line = _line_with_remainder(descent, multiple, divisor, divides=False)
            if _probe_and_search(descent, divisor, multiple, line):
                del descent.searched[multiple]
                return True
    return False


def trade_quotient_for_divisor(descent: Descent) -> bool:
    """One block fewer, of a larger size, may be the smaller case.

    For `fails when n % d == 0 and d > 30 and n > 100`, (102, 34) has fewer elements than (124, 31).
    """
    space = descent.space
    for divisor in descent.raised():
        for multiple in _larger_knobs(descent, divisor):
            value, fewer = descent.value(divisor), descent.value(multiple) // descent.value(divisor) - 1
            if fewer < 1 or not _always_divides(descent, multiple, divisor):
                continue
            line = _line_with_quotient(descent.point, multiple, divisor, fewer)
            larger = range(value + 1, descent.value(multiple) // fewer + 1)
            smaller = (x for x in reversed(larger) if space.size(line.at(x))[0] < descent.elements)
            if (top := next(smaller, None)) and descent.take_unless_covered(line.at(top)):
                descent.search(divisor, replace(line, value=top, floor=value + 1))
                descent.mark_searched(divisor, multiple)
                return True
    return False


def _larger_knobs(descent: Descent, divisor: Knob) -> list[Knob]:
    value = descent.value(divisor)
    if value < 2 or divisor in descent.factors:
        return []
    return [knob for knob in descent.raised() if knob != divisor and descent.value(knob) >= value]


def _always_divides(descent: Descent, multiple: Knob, divisor: Knob) -> bool:
    """In every failure; and not just because the two have always been equal."""
    have_differed = any(point[multiple[0]] != point[divisor[0]] for point in descent.history.numbers)
    return have_differed and _remainders(descent, multiple, divisor) == {0}


def _remainders(descent: Descent, multiple: Knob, divisor: Knob) -> set[int]:
    """Those of all failures."""
    return {point[multiple[0]] % max(point[divisor[0]], 1) for point in descent.history.numbers}


def _line_with_remainder(descent: Descent, multiple: Knob, divisor: Knob, divides: bool) -> Line:
    """The divisor's line, with the other knob raised just enough that it is a multiple, or is none."""
    point, was = descent.point, descent.value(multiple)

    def at(value: int) -> Point:
        raise_by = -was % value if divides else int(was % value == 0)
        return put(point, {divisor: value, multiple: was + raise_by})

    floor = max(descent.space.low(divisor), 1 if divides else 2)
    return Line(at, descent.value(divisor), floor, may_grow=True)


def _line_with_quotient(point: Point, multiple: Knob, divisor: Knob, quotient: int) -> Line:
    return Line(lambda value: put(point, {divisor: value, multiple: quotient * value}), point[divisor[0]], 1)


def _probe_and_search(descent: Descent, divisor: Knob, multiple: Knob, line: Line) -> bool:
    """Searches the line if one step down fails."""
    below = line.value - 1
    if below < line.floor:
        return False
    probe = line.at(below)
    passes = descent.history.passing_above(put(descent.point, {divisor: below}))
    divided = {point[multiple[0]] % below == 0 for point in passes if point[divisor[0]] == below}
    # That value may have passed already. It is worth another trial if only the remainder was different.
    # Most pairs leave a remainder by chance, so for them it takes such a pass.
    is_open = True not in divided if probe[multiple[0]] % below == 0 else divided == {True}
    if not (is_open and descent.take(probe)):
        return False
    descent.search(divisor, replace(line, value=below))
    descent.mark_searched(divisor)
    return True


def _lower_multiple(descent: Descent, multiple: Knob, divisor: Knob) -> None:
    step = descent.value(divisor)
    line = descent.space.line(descent.point, multiple)
    descent.search(multiple, replace(line, floor=round_up(max(line.floor, 1), step), step=step))
    descent.mark_searched(multiple, divisor)
