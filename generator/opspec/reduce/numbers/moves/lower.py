"""Lowers the knobs that the failure needs: each alone, or several in proportion."""

import bisect
import math

from opspec.reduce.numbers.descent import Descent
from opspec.reduce.numbers.moves.divide import lower_divisor
from opspec.reduce.numbers.priors import Hints
from opspec.reduce.numbers.space import Knob

GAIN = (
    0.94  # a move that may start a new search is tried at this share of the size; less gain is not worth one
)
_RATIOS = (1, 2, 3, 4, 8, 16)  # that a failure may need between two numbers
_STAYS_PINNED = 12  # the hint for a pinned knob's own value: enough that one pass just below ends the search
_JOINT_FLOOR = 1  # the hint for the floor of knobs that validity holds together: an even chance


def lower_each_knob(descent: Descent) -> None:
    """Searches the line of each knob, the smallest first, and again when another's move may have freed it."""
    while pending := [knob for knob in descent.space.knobs if _may_move(descent, knob)]:
        knob = min(pending, key=descent.value)
        before, is_repeat = descent.value(knob), knob in descent.searched
        lower_knob(descent, knob)
        if lower_divisor(descent, knob):
            continue
        # Stuck where it began, or freed again by another: either way they may have to move together.
        has_moved = descent.value(knob) != before
        if has_moved == is_repeat and knob in descent.raised() and knob not in descent.pinned:
            for other in descent.raised():
                if other != knob and (is_repeat or other not in descent.searched):
                    lower_in_proportion(descent, [knob, other], probe_first=True)


def lower_knob(descent: Descent, knob: Knob, hints: Hints | None = None) -> None:
    """Searches one knob's line, and then on with the knobs that must follow it, as channels follow groups."""
    line, is_pinned = descent.space.line(descent.point, knob), knob in descent.pinned
    descent.search(knob, line, hints or ({line.value: _STAYS_PINNED} if is_pinned else {}))
    if is_pinned and descent.value(knob) < line.value:
        descent.pinned.clear()
    if descent.value(knob) == line.floor and (joint := descent.space.joint_line(descent.point, knob)):
        descent.search(knob, joint, {joint.floor: _JOINT_FLOOR})
    descent.mark_searched(knob)


def _may_move(descent: Descent, knob: Knob) -> bool:
    """Not searched yet; or held up, by validity or by a ratio, by a number that has shrunk since."""
    space, point = descent.space, descent.point
    if (then := descent.searched.get(knob)) is None:
        return True
    if then == point:
        return False
    if space.lowest(then, [knob]) == then:
        return space.lowest(point, [knob]) != point or bool(space.joint_line(point, knob))
    value, shrunk = descent.value(knob), [was for was, now in zip(then, point, strict=True) if was > now]
    return any(
        abs(value - was * ratio) <= 1 or abs(value - was / ratio) <= 1 for was in shrunk for ratio in _RATIOS
    )


def lower_alike_knobs_together(descent: Descent) -> None:
    """Factors, or else two equal knobs, take one search instead of two.

    For `fails when h == w and h > 8`, neither of (112, 112) can move alone.
    """
    raised = descent.raised()
    factors = [knob for knob in raised if knob in descent.factors]
    values = [descent.value(knob) for knob in raised]
    equals = [knob for knob in raised if values.count(descent.value(knob)) > 1]
    lower_in_proportion(descent, factors if len(factors) > 1 else equals[:2])


def lower_in_proportion(descent: Descent, knobs: list[Knob], probe_first: bool = False) -> None:
    """For a failure that needs knobs equal, in a ratio or as a product.

    For `fails when h == 2 * w and w > 30`, it takes (120, 60) to (62, 31).
    With `probe_first`, it searches only if one step down still fails.
    """
    if len(knobs) < 2 or not all(map(descent.value, knobs)):
        return
    are_factors, before = descent.factors.issuperset(knobs), descent.point
    line = descent.space.scaling(before, knobs, exact=not are_factors)
    if line.floor == line.value or (probe_first and not descent.take(line.at(line.value - line.step))):
        return
    descent.search(knobs[0], line)
    if are_factors:
        descent.mark_searched(*knobs)
    elif descent.point != before:
        descent.pinned.update(knobs)


def lower_one_of_a_pair(descent: Descent) -> bool:
    """Knobs that were lowered together may not have needed each other.

    For `fails when a > 100 and c > 30`, lowering both ends at (101, 100). One trial at (101, 94) frees c.
    """
    history = descent.history
    for knob in descent.raised():
        line = descent.space.line(descent.point, knob)
        common = math.gcd(*history.failing_values(knob))  # the failure may need a multiple
        step = math.lcm(common, line.step) if common < line.value else line.step
        value = int(line.value * GAIN) // step * step
        misses = (point for point in history.tried_above(line.at(value)) if not history.has_failed(point))
        if value < line.floor or any(point[knob[0]] % step == 0 for point in misses):
            continue
        if descent.take(line.at(value)):
            descent.factors.discard(knob)
            descent.pinned.clear()
            lower_knob(descent, knob)
            return True
    return False


def cannot_get_below(descent: Descent, elements: float) -> bool:
    """Whether the one knob left passes where its case is clearly smaller than this. One trial at most."""
    if len(raised := descent.raised()) != 1:
        return False
    line = descent.space.line(descent.point, raised[0])
    values = range(line.floor, line.value + 1, line.step)
    fitting = bisect.bisect(
        values, GAIN * elements + 1, key=lambda value: descent.space.size(line.at(value))[0]
    )
    point = line.at(values[max(fitting - 1, 0)])
    return point != descent.point and not descent.take_unless_covered(point)
