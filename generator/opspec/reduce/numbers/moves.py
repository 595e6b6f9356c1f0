"""Cases in which several numbers have moved at once. Working them out takes no trial."""

import math

from opspec.reduce.numbers.space import Knob, Point, Space, put


def exchanged(space: Space, point: Point, knob: Knob, other: Knob, share: float = 1) -> Point | None:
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
    values = {-(-value // step) * step for value in (floor, math.isqrt(product), *halves)}
    best = min((value for value in values if floor <= value < line.value), key=cost, default=None)
    return at(best) if best and product and cost(best)[0] <= space.size(point)[0] else None


def inflated(space: Space, point: Point, knob: Knob, other: Knob, most: float) -> Point | None:
    """Both numbers doubled for as long as the case has fewer elements than `most`."""
    grown = (
        space.near(space.near(point, knob, point[knob[0]] << n), other, point[other[0]] << n)
        for n in range(11, 0, -1)
    )
    return next((moved for moved in grown if space.size(moved)[0] < most), None)


def roomy(space: Space, point: Point, start: Point, knob: Knob, value: int) -> Point:
    """The knob at this value, and the other numbers as large as at the start."""
    moved = put(point, {knob: value})
    for other in space.knobs:
        if other != knob:
            moved = space.near(moved, other, max(start[other[0]], point[other[0]], 2))
    return moved
