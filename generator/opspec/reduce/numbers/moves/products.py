"""Moves length from one knob to another, for a failure that needs a product, whole tiles or either knob."""

import itertools
import math

from opspec.reduce.numbers.descent import Descent
from opspec.reduce.numbers.moves.lower import GAIN, lower_in_proportion, lower_knob
from opspec.reduce.numbers.space import Knob, Point, Space, divisors, put, round_up

_TILES = (8, 16, 32, 64, 128)  # that compilers pad a dimension to
_AT_TILE_COUNT = 0.5  # the hint for each count of tiles that a padded knob may have stood for
_LEADING_KNOBS = 2  # that are tried as the one long dimension; a third seldom differs
_MOST_DOUBLINGS = 11  # of two factors; more would make a trial of millions of elements
_FEW = 3  # a knob this small costs too little to look for a second cause that does without it


def gather_product(descent: Descent) -> None:
    """If the failure needs a product, one long dimension takes one search instead of several.

    For `fails when h * w > 1024`, (112, 224) becomes (25088, 1).
    """
    raised = descent.raised()
    for earlier, later in reversed(list(itertools.pairwise(raised))):
        _exchange(descent, later, earlier)
    # Padding makes the last dimensions count for more, so length does most in the first.
    if longest := next((knob for knob in descent.raised() if knob in descent.factors), None):
        leading = [knob for knob in _non_empty(descent) if knob < raised[0]]
        for idle in leading[:_LEADING_KNOBS]:
            if longest in descent.raised():
                _exchange(descent, longest, idle)
    # Where inputs add up, as in a matmul, the same product may take fewer elements in other knobs.
    for knob, other in itertools.permutations(descent.raised(), 2):
        if {knob, other} & descent.factors and _cheaper_product(descent, knob, other):
            _exchange(descent, knob, other)


def gather_without(descent: Descent, idle: list[Knob]) -> bool:
    """The first trial of `gather_product`, with these knobs at their floor. A failure answers for both."""
    space, point = descent.space, descent.space.lowest(descent.point, idle)
    *_, earlier, later = (knob for knob in descent.raised() if knob not in idle)
    moved = _exchanged(space, point, later, earlier) or _exchanged(space, point, earlier, later)
    if is_product := descent.take_unless_covered(moved):
        descent.factors.update((earlier, later))
    return is_product


def trade_between_knobs(descent: Descent) -> bool:
    """Gives up some of one knob for more of another, once neither can go lower alone.

    For `fails when batch * padded(n, 32) > 4096`, n stops at 4097. But batch = 129 does with n = 1.
    """
    raised = descent.raised()
    for knob in raised:
        value, miss = descent.value(knob), _nearest_miss(descent, knob)
        others = [other for other in _non_empty(descent) if other != knob]
        cheaper = {other: point for other in others if (point := _cheaper_product(descent, knob, other))}
        is_factor = knob in descent.factors
        if miss is None or not (cheaper or (_is_padded(value) if is_factor else len(raised) == 1)):
            continue
        if not is_factor and not _others_make_up_for(descent, knob, miss):
            continue
        if any(_move_to_cheaper(descent, knob, other, point) for other, point in cheaper.items()):
            return True
        # Among factors, `gather_product` has already put the length where it does most.
        rest = [other for other in others if other not in cheaper and not {knob, other} <= descent.factors]
        if any(_move_length(descent, knob, other) for other in rest):
            return True
        if not is_factor and value > _FEW:  # no single knob makes up for it, but all together do
            descent.leads.append(descent.space.lowest(_others_restored(descent, knob, miss), [knob]))
    return False


def spread_product(descent: Descent) -> None:
    """Among cases with as many elements, takes the smallest sum of dimensions: (1025, 1) becomes (25, 41)."""
    space, knobs = descent.space, descent.space.knobs
    pairs = [pair for pair in itertools.combinations(knobs, 2) if _product_has_moved(descent, *pair)]
    points = [
        put(descent.point, {first: part, second: product // part})
        for first, second in pairs
        for product in [descent.value(first) * descent.value(second)]
        for part in divisors(product)
    ]
    descent.take(min([descent.point, *points], key=space.size))


def _product_has_moved(descent: Descent, first: Knob, second: Knob) -> bool:
    """Whether two failures have one product of these knobs, split in two ways."""
    pairs = {(point[first[0]], point[second[0]]) for point in descent.history.numbers}
    return len({a * b for a, b in pairs}) < len(pairs)


def _non_empty(descent: Descent) -> list[Knob]:
    return [knob for knob in descent.space.knobs if descent.start[knob[0]] > 0]


def _is_padded(value: int) -> bool:
    """Whether it is one more than whole tiles."""
    return value % min(_TILES) == 1


def _nearest_miss(descent: Descent, knob: Knob) -> int | None:
    """The largest value below the knob's that its search tried."""
    then, place = descent.searched.get(knob, descent.point), knob[0]
    tried = (point[place] for point in descent.history.replies if put(then, {knob: point[place]}) == point)
    return max((value for value in tried if value < descent.value(knob)), default=None)


def _others_make_up_for(descent: Descent, knob: Knob, miss: int) -> bool:
    """One trial that rules out every trade: does a value that passed fail with the others large again?"""
    point, history = _others_restored(descent, knob, miss), descent.history
    return descent.space.is_valid(point) and not history.is_covered(point) and history.fails(point)


def _others_restored(descent: Descent, knob: Knob, value: int) -> Point:
    """The knob at this value, and the other numbers as large as at the start, and above 1."""
    point = put(descent.point, {knob: value})
    for other in descent.space.knobs:
        if other != knob:
            point = descent.space.near(point, other, max(descent.start[other[0]], descent.value(other), 2))
    return point


def _exchange(descent: Descent, knob: Knob, other: Knob) -> None:
    """Tries the same product with less of one knob. If that fails, both are factors."""
    space, point = descent.space, descent.point
    moved = _exchanged(space, point, knob, other) or _exchanged(space, point, other, knob)
    if descent.take_unless_covered(moved):
        descent.factors.update((knob, other))


def _cheaper_product(descent: Descent, knob: Knob, other: Knob) -> Point | None:
    """The same product in clearly fewer elements: a matmul of [4096, 1] by [1, 1] as [64, 1] by [1, 64]."""
    point = _exchanged(descent.space, descent.point, knob, other)
    return point if point and descent.space.size(point)[0] < GAIN * descent.elements else None


def _move_to_cheaper(descent: Descent, knob: Knob, other: Knob, cheaper: Point) -> bool:
    """Tries the cheaper product; then, since padding may have helped the long knob, a larger one."""
    if _take_if_smaller(descent, cheaper):  # the product was at its least, and is about the same
        descent.factors.update((knob, other))
        descent.mark_searched(knob, other)
        return True
    if _take_if_smaller(descent, _doubled(descent.space, cheaper, knob, other, GAIN * descent.elements)):
        descent.factors.update((knob, other))
        lower_in_proportion(descent, [knob, other])
        return True
    return False


def _move_length(descent: Descent, knob: Knob, other: Knob) -> bool:
    """Tries a slightly smaller product, in the other knob. If that fails, the other may go much lower."""
    value = descent.value(knob)
    if not _take_if_smaller(descent, _exchanged(descent.space, descent.point, knob, other, GAIN)):
        return False
    was = descent.searched.get(other, descent.point)[other[0]] if descent.value(knob) == 1 else 1
    tiles = _TILES if _is_padded(value) else ()
    lower_knob(descent, other, {(value - 1) // tile * max(was, 1) + 1: _AT_TILE_COUNT for tile in tiles})
    return True


def _take_if_smaller(descent: Descent, point: Point | None) -> bool:
    return bool(
        point and descent.space.size(point)[0] < descent.elements and descent.take_unless_covered(point)
    )


def _exchanged(space: Space, point: Point, knob: Knob, other: Knob, share: float = 1) -> Point | None:
    """The smallest case with less of `knob` and this share of the product, if no larger than `point`."""
    line = space.line(point, knob)
    product = int(line.value * point[other[0]] * share)

    def at(value: int) -> Point:
        return space.near(line.at(value), other, -(-product // value))

    def cost(value: int) -> tuple[float, int]:
        moved = at(value)
        return space.size(moved)[0] if moved[other[0]] * value >= product else math.inf, value

    floor, step = max(line.floor, line.step), line.step
    halves = (line.value >> shift for shift in range(1, line.value.bit_length()))
    values = {round_up(value, step) for value in (floor, math.isqrt(product), *halves)}
    best = min((value for value in values if floor <= value < line.value), key=cost, default=None)
    return at(best) if best and product and cost(best)[0] <= space.size(point)[0] else None


def _doubled(space: Space, point: Point, knob: Knob, other: Knob, most: float) -> Point | None:
    """Both knobs doubled for as long as the case has fewer elements than `most`."""
    grown = (
        space.near(space.near(point, knob, point[knob[0]] << n), other, point[other[0]] << n)
        for n in range(_MOST_DOUBLINGS, 0, -1)
    )
    return next((moved for moved in grown if space.size(moved)[0] < most), None)
