"""Looks for a second range of failing values, far below the one that a line search ended in."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace

from opspec.reduce.numbers.descent import Descent
from opspec.reduce.numbers.history import Reply
from opspec.reduce.numbers.space import Knob, put, round_up

# A compiler picks its kernel by ranges of sizes, which mostly span a doubling: 33 to 64, 65 to 128. Trials
# just under a doubling apart meet every such window. Closer ones would slow every search.
_WIDTH = 1.95
_WORTHWHILE = 250  # a result below this is small already, and leaves little room for a window
_FAR = 4  # a window is looked for at least this many times below the result
_ALIGNED_FAILURES = 3  # fewer often share a large divisor by chance
_MOST_TRIALS = 7  # they reach to about 1,000, where most kernels of their own end
_LEAST = 8  # and above this value: smaller sizes share one kernel, and the floor stands for them


def find_lower_window(descent: Descent) -> bool:
    """A line search takes a pass to clear all below it, so it leaves wide gaps. This tries values in them.

    Each value gets one trial, and only the largest knob is looked at: every search pays for them.
    For `fails when n > 800 or 40 < n < 80`, the search of 1000 may try nothing between 1 and 180.
    """
    history = descent.history
    # A limit on a product is about memory, and has one range.
    knob = max((k for k in descent.raised() if k not in descent.factors), key=descent.value, default=None)
    if knob is None or descent.value(knob) < _WORTHWHILE:
        return False
    if len(history.failing_values(knob)) == 1 or history.error_gives_limit(descent.point, knob):
        return False  # it fails at one value, or the error says why nothing smaller does
    for value in itertools.islice(_values_in_gaps(descent, knob), _MOST_TRIALS):
        point = put(descent.point, {knob: value})
        if descent.space.is_valid(point) and history.ask(point) is Reply.FAILS:
            descent.point = point
            descent.pinned.clear()
            descent.search(knob, replace(descent.space.line(point, knob), is_window=True))
            descent.mark_searched(knob)
            return True
    return False


def _values_in_gaps(descent: Descent, knob: Knob) -> Iterator[int]:
    """The fewest values that leave no gap wider than `_WIDTH` among those tried, from the lowest up."""
    history, top = descent.history, descent.value(knob)
    line = descent.space.line(descent.point, knob)
    failing = history.failing_values(knob)  # if they are all multiples of 16, a window may need that too
    step = math.lcm(line.step, math.gcd(*failing) if len(failing) >= _ALIGNED_FAILURES else 1)
    low, high = max(line.floor, _LEAST), int(top * _WIDTH / _FAR)
    tried = {point[knob[0]] for point in history.tried_above(put(descent.point, {knob: 0}))}
    edges = [low, *sorted(value for value in tried if low < value < high and value % step == 0), high]
    for below, above in itertools.pairwise(edges) if low < high else ():
        parts = math.ceil(math.log(above / below, _WIDTH))
        for part in range(1, parts):
            value = round_up(round(below * (above / below) ** (part / parts)), step)
            if value < top and value not in tried:
                tried.add(value)
                yield value
