"""The whole search: find the failure, descend from it, confirm the smallest case."""

import contextlib
import itertools
from collections.abc import Callable, Iterator

from opspec.reduce.numbers import luck
from opspec.reduce.numbers.descent import Descent
from opspec.reduce.numbers.history import Answer, History, OutOfBudget, Reply
from opspec.reduce.numbers.moves import divide, drop, lower, products, windows
from opspec.reduce.numbers.space import Knob, Point, put

HUNT_TRIALS = 300  # for a failure that the spec's own case does not show; one in a hundred is then found
_START_RETRIES = 3  # a failure that shows half the time then goes unseen once in sixteen
_CONFIRM_ATTEMPTS = 4  # likewise
_FALLBACKS = (0, 1, 3, 7, -1)  # which of the larger failures are tried if the smallest does not confirm
_DRAWS = 16  # in one run of Hypothesis
_DRY_RUNS = 3  # runs of Hypothesis with nothing new, after which the space is taken to be exhausted

# The moves for a point at which no knob can go lower alone. Each says whether it moved. Cheap ones are first.
_ESCAPES = (
    lower.lower_one_of_a_pair,
    divide.step_over_whole_blocks,
    divide.trade_quotient_for_divisor,
    products.trade_between_knobs,
)


def find(history: History, seed: int) -> Point | None:
    """A failing case: the spec's own, or one that Hypothesis draws around it."""
    space = history.space
    with contextlib.suppress(OutOfBudget):
        for _ in range(_START_RETRIES):
            if history.has_failed(space.start) or not history.replies[space.start][Reply.PASSES]:
                break
            history.ask(space.start)
        if history.has_failed(space.start):
            return space.start
        for point in itertools.islice(_unseen(history, space.start, seed), HUNT_TRIALS):
            if history.ask(point) is Reply.FAILS:
                return point
    return None


def shrink(
    history: History,
    start: Point,
    seed: int,
    explore: int = 0,
    floor_first: bool = False,
    spread: bool = True,
) -> None:
    """Leaves the smallest case that it finds at the head of `history.failing`.

    `explore` is a number of further trials, of smaller cases drawn at random. `floor_first` is for an error
    that says that the op is unsupported, whatever its shapes. Without `spread`, a product stays in one
    dimension, so that the others can be removed.
    """
    with contextlib.suppress(OutOfBudget):
        descent = Descent(history, start, start)
        if explore or not _ended_a_search(descent):
            _search(history, start, seed, explore, floor_first)
        descent.point = history.failing[0]
        if spread:
            products.spread_product(descent)
        drop.broadcast_tied_sizes(descent)


def spread(history: History) -> None:
    """What `shrink` leaves out with `spread=False`. It takes one trial at most."""
    with contextlib.suppress(OutOfBudget):
        products.spread_product(Descent(history, history.failing[-1], history.failing[0]))


def _ended_a_search(descent: Descent) -> bool:
    """Whether the history has the trials that led down to this point, and a pass below it for each knob."""
    history, point = descent.history, descent.point
    if history.is_flaky or len(history.failing) < 2 or history.failing[0] != point:
        return False
    return all(
        any(passed[knob[0]] < point[knob[0]] for passed in history.passing_above(put(point, {knob: 0})))
        for knob in descent.raised([*descent.space.knobs, *descent.space.arguments])
    )


def _search(history: History, start: Point, seed: int, explore: int, floor_first: bool) -> None:
    luck.measure_rate(history, start)
    floor = history.space.lowest(start, history.space.knobs) if floor_first else start
    point: Point | None = floor if history.fails(floor) else start
    while point is not None:
        descent = Descent(history, start, point)
        _find_needed_knobs(descent)
        _lower_needed_knobs(descent)
        descent = _follow_second_cause(descent)
        while windows.find_lower_window(descent):
            _lower_until_stuck(descent)
        point = luck.recheck(history) or _explore(history, start, seed, explore)


def _find_needed_knobs(descent: Descent) -> None:
    drop.drop_idle_knobs(descent)
    products.gather_product(descent)


def _lower_needed_knobs(descent: Descent) -> None:
    """Shapes first, then arguments such as a stride."""
    lower.lower_alike_knobs_together(descent)
    _lower_until_stuck(descent)
    shaped = descent.point
    drop.drop_idle_arguments(descent)
    for knob in descent.space.arguments:
        lower.lower_knob(descent, knob)
    if descent.point != shaped:  # a smaller kernel or k may leave room for smaller inputs
        descent.searched.clear()
        lower.lower_alike_knobs_together(descent)
        lower.lower_each_knob(descent)


def _lower_until_stuck(descent: Descent) -> None:
    lower.lower_each_knob(descent)
    reached = set()  # a move for divisors may go up, so moves could undo each other
    while descent.point not in reached:
        reached.add(descent.point)
        if any(escape(descent) for escape in _ESCAPES):
            lower.lower_each_knob(descent)


def _follow_second_cause(descent: Descent) -> Descent:
    """Descends from a lead too, if one fails. Gives the descent that ends lower.

    For `fails when c > 90 or (h > 6 and w > 6)`, the first descent may end at c = 91, with 7 * 7 unseen.
    """
    history = descent.history
    lead = next((p for p in descent.leads if not history.is_covered(p) and history.fails(p)), None)
    if lead is None:
        return descent
    second = Descent(history, descent.start, lead)
    _find_needed_knobs(second)
    if lower.cannot_get_below(second, descent.elements):
        return descent
    _lower_needed_knobs(second)
    return min(descent, second, key=lambda each: history.space.size(each.point))


def confirm(history: History, start: Point, seed: int, run: Callable[[Point], bool]) -> Point | None:
    """The smallest case that fails again under `run`."""
    for _ in range(2):  # the second time for a case that was found after the failure proved flaky
        best, knew_flaky = history.failing[0], history.is_flaky
        attempts = max(2 * history.attempts, _CONFIRM_ATTEMPTS)
        misses = next((n for n in range(attempts) if run(best)), None)
        if misses is None:
            break
        for reply in [*[Reply.PASSES] * misses, Reply.FAILS]:
            history.record(best, Answer(reply, history.numbers[best]))
        if knew_flaky or not misses:
            return best
        shrink(history, start, seed)  # it is flaky, so some of the passes were luck
        if history.failing[0] == best:
            return best
    larger = history.failing[1:]
    fallbacks = dict.fromkeys(larger[min(n, len(larger) - 1)] for n in _FALLBACKS if larger)
    return next((point for point in fallbacks if any(run(point) for _ in range(history.attempts))), None)


def nearest_pass(history: History, point: Point) -> Point | None:
    """A case that was seen to pass, one step below this one in one knob; of several, in the largest knob.

    The step is to the next valid value, or to the next multiple where only multiples fail: 256 is next to
    272 if the failure needs a multiple of 16. It runs no trial.
    """
    space = history.space
    knobs = sorted([*space.knobs, *space.arguments], key=lambda knob: point[knob[0]], reverse=True)
    return next(filter(None, (_adjacent_pass(history, point, knob) for knob in knobs)), None)


def _adjacent_pass(history: History, point: Point, knob: Knob) -> Point | None:
    value = point[knob[0]]
    passed = {p[knob[0]] for p in history.passing if history.is_settled(p) and put(p, {knob: value}) == point}
    for step in (1, history.alignment(point, knob)) if passed else ():
        lower_points = (put(point, {knob: other}) for other in range(value - step, min(passed) - 1, -step))
        adjacent = next(filter(history.space.is_valid, lower_points), None)
        if adjacent and adjacent[knob[0]] in passed:
            return adjacent
    return None


def _explore(history: History, start: Point, seed: int, trials: int) -> Point | None:
    """Tries cases that Hypothesis draws below the best, the largest first, to escape a local minimum."""
    space, best = history.space, history.failing[0]
    most = (space.elements(best) or 0) - 1
    if not trials or space.size(space.lowest(best, space.knobs))[0] > most:
        return None
    drawn = itertools.islice(_unseen(history, start, seed, most), _DRAWS // 2 + 2 * trials)
    smaller = sorted((point for point in drawn if space.size(point)[0] <= most), key=space.size, reverse=True)
    return next((point for point in smaller[:trials] if history.ask(point) is Reply.FAILS), None)


def _unseen(history: History, around: Point, seed: int, most: int | None = None) -> Iterator[Point]:
    """Valid points that have had no trial, with at most so many elements."""
    from opspec.reduce.numbers import strategy  # Hypothesis takes a tenth of a second to import

    seen, dry = set(history.replies), 0
    for batch in strategy.draws(strategy.points(history.space, around, most), seed, batch=_DRAWS):
        fresh = [point for point in dict.fromkeys(batch) if point not in seen]
        dry = 0 if fresh else dry + 1
        if dry >= (_DRY_RUNS if most is None else 1):
            return
        seen.update(fresh)
        yield from fresh
