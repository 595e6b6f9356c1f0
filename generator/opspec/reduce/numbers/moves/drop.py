"""Takes knobs straight to their floor. Most failures need one or two numbers, and often the large ones."""

from opspec.reduce.numbers.descent import Descent
from opspec.reduce.numbers.moves.products import gather_without
from opspec.reduce.numbers.space import Knob, put

_BATCH = 16  # the smallest dimension, if it is no larger than this, is usually a batch size and not needed
_FAR_ABOVE = 6  # times the next size; then the failure probably needs only the largest
_FEW = 4  # a knob this small is as quickly dropped as searched


def drop_idle_knobs(descent: Descent) -> None:
    """Finds the knobs that the failure does not need, in fewer trials than one each.

    For `fails when n > 20` on (2, 384, 1280), it tries (1, 1, 1280), which passes, and (1, 384, 1).
    The batch size goes along with each group, since a trial for it alone would nearly always fail.
    """
    knobs = sorted(descent.raised(), key=descent.value)
    if len(knobs) > 2 and descent.value(knobs[0]) <= _BATCH:
        batch, knobs, before = knobs[:1], knobs[1:], descent.point
        _drop_halves(descent, knobs, along=batch)
        if descent.point != before or gather_without(descent, batch) or _drop(descent, batch):
            return
    _drop_group(descent, knobs, along=[], whole_first=False)


def drop_idle_arguments(descent: Descent) -> None:
    """A stride or a `k` seldom matters, so all are first tried at their floor together."""
    knobs = sorted(descent.raised(descent.space.arguments), key=descent.value)
    _drop_group(descent, knobs, along=[], whole_first=True)


def _drop_group(descent: Descent, knobs: list[Knob], along: list[Knob], whole_first: bool) -> None:
    if len(knobs) == 1 and knobs == descent.raised() and descent.value(knobs[0]) > _FEW:
        return  # the last one is probably needed, and its own search tries the floor in due course
    if (whole_first or len(knobs) == 1) and _drop(descent, [*along, *knobs]):
        return
    if len(knobs) > 1:
        _drop_halves(descent, knobs, along)


def _drop_halves(descent: Descent, knobs: list[Knob], along: list[Knob]) -> None:
    before, half = descent.point, _where_to_split(descent, knobs)
    _drop_group(descent, knobs[:half], along, whole_first=True)
    # If the first half could go, or the second is a pair, the second probably has a knob that is needed.
    _drop_group(descent, knobs[half:], along, whole_first=descent.point == before and len(knobs) - half > 2)


def _where_to_split(descent: Descent, knobs: list[Knob]) -> int:
    """Below the largest knobs, if they stand far above the rest; else in the middle."""
    values = [descent.value(knob) for knob in knobs]
    largest = values.index(values[-1])
    return largest if largest and values[-1] >= _FAR_ABOVE * values[largest - 1] else len(knobs) // 2


def _drop(descent: Descent, knobs: list[Knob]) -> bool:
    return descent.take_unless_covered(descent.space.lowest(descent.point, knobs))


def broadcast_tied_sizes(descent: Descent) -> None:
    """One side of a knob may go to 1 alone: `x + y` on [17] and [17] may also fail on [17] and [1]."""
    space = descent.space
    for knob in space.knobs:
        for place in reversed(knob) if len(knob) > 1 else ():
            point = put(descent.point, {(place,): 1})
            if space.size(point) < space.size(descent.point):
                descent.take(point)
