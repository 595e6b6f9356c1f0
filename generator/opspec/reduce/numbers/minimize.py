"""The whole search: find the failure, descend, look below the best case, confirm."""

import contextlib
import itertools
from collections.abc import Callable, Iterator

from opspec.reduce.numbers.descent import Descent
from opspec.reduce.numbers.history import Answer, History, OutOfBudget, Reply
from opspec.reduce.numbers.space import Point, put
from opspec.reduce.numbers.threshold import is_round

_START_RETRIES = 3  # a failure that shows half the time then goes unseen once in sixteen
_RATE_RUNS = 6
_CONFIRM_ATTEMPTS = 4
_FALLBACKS = 5
HUNT_TRIALS = 300
_LOOKS_BELOW = 2
_DRAWS = 16  # in one run of Hypothesis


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


def shrink(history: History, start: Point, seed: int, explore: int = 0, floor_first: bool = False) -> None:
    """Leaves the smallest case that it finds at the head of `history.failing`."""
    with contextlib.suppress(OutOfBudget):
        _measure_rate(history, start)
        floor = history.space.lowest(start, history.space.knobs) if floor_first else start
        point: Point | None = floor if history.fails(floor) else start
        while point is not None:
            descent = Descent(history, start, point)
            descent.run()
            descent = _follow_lead(descent)
            if not (point := _recheck(history) or _look_below(history, start, seed, explore)):
                descent.polish()


def confirm(history: History, start: Point, seed: int, run: Callable[[Point], bool]) -> Point | None:
    """The smallest case that fails again under `run`."""
    for _ in range(2):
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
    spread = sorted({min(2**n - 1, len(larger) - 1) for n in range(_FALLBACKS - 1)} | {len(larger) - 1})
    return next(
        (larger[n] for n in spread if larger and any(run(larger[n]) for _ in range(history.attempts))), None
    )


def nearest_pass(history: History, point: Point) -> Point | None:
    def distance(other: Point) -> tuple[int, float]:
        pairs = [(a, b) for a, b in zip(point, other, strict=True) if a != b]
        return len(set(pairs)), sum(abs(a - b) / max(a, b) for a, b in pairs)

    return min(history.passing, key=distance, default=None)


def _follow_lead(descent: Descent) -> Descent:
    """A failure may need one thing or another. Gives the descent that ends lower."""
    history = descent.history
    lead = next((p for p in descent.leads if not history.is_covered(p) and history.fails(p)), None)
    if lead is None:
        return descent
    second = Descent(history, descent.start, lead)
    second.run()
    return min(descent, second, key=lambda each: history.space.size(each.point))


def _measure_rate(history: History, point: Point) -> None:
    while history.is_flaky and history.repeats[1] < _RATE_RUNS:
        history.ask(point)


def _recheck(history: History) -> Point | None:
    """Runs the passes again that may have been luck. Gives the case to descend from anew, if any was."""
    best, knew_flaky = history.failing[0], history.is_flaky
    for point in list(_doubtful_passes(history, best)):
        if any(history.ask(point) is Reply.FAILS for _ in range(history.attempts)):
            break
    _measure_rate(history, best)
    return history.failing[0] if history.failing[0] != best or history.is_flaky != knew_flaky else None


def _doubtful_passes(history: History, best: Point) -> Iterator[Point]:
    space = history.space
    if not history.is_flaky:  # a pass above a failure is either a rule of alignment or luck
        larger = sorted(history.passing_above(best), key=space.size)
        yield from ([p for p in larger if _is_unexplained(history, p)] * 3)[:3] or larger[:1]
    for knob in space.knobs:
        value = best[knob[0]]
        below = [p[knob[0]] for p in history.passing_above(put(best, {knob: 0})) if p[knob[0]] < value]
        if not below or not space.is_valid(nearest := put(best, {knob: max(below)})):
            continue
        is_no_accident = value <= 3 or (value >= 8 and (is_round(value) or is_round(value - 1)))
        witnesses = sum(history.replies[p].total() for p in history.passing_above(nearest))
        if history.is_flaky or not is_no_accident or witnesses < 2:
            yield nearest


def _is_unexplained(history: History, passed: Point) -> bool:
    """Whether no rule of alignment can be why it passed: each of its numbers has been in a failure."""
    return all(any(point[n] == value for point in history.numbers) for n, value in enumerate(passed))


def _look_below(history: History, start: Point, seed: int, explore: int) -> Point | None:
    """Hypothesis draws cases smaller than the best, to escape a local minimum.

    Unasked, it tries only those within the spec's own sizes that no pass speaks against.
    """
    space, best = history.space, history.failing[0]
    most = (space.elements(best) or 0) - 1
    if space.size(space.lowest(best, space.knobs))[0] > most:
        return None
    drawn = itertools.islice(_unseen(history, start, seed, most), _DRAWS // 2 + 2 * explore)
    smaller = sorted((point for point in drawn if space.size(point)[0] <= most), key=space.size, reverse=True)
    inside = [point for point in smaller if all(a <= b for a, b in zip(point, start, strict=True))]
    idle = [knob for knob in space.knobs if space.lowest(best, [knob]) == best]
    likely = [point for point in inside if not history.is_covered(space.lowest(point, idle))][:_LOOKS_BELOW]
    chosen = likely + [point for point in smaller if point not in likely][:explore]
    return next((point for point in chosen if history.ask(point) is Reply.FAILS), None)


def _unseen(history: History, around: Point, seed: int, most: int | None = None) -> Iterator[Point]:
    from opspec.reduce.numbers import strategy  # Hypothesis takes a tenth of a second to import

    seen, dry = set(history.replies), 0
    for batch in strategy.draws(strategy.points(history.space, around, most), seed, batch=_DRAWS):
        fresh = [point for point in dict.fromkeys(batch) if point not in seen]
        dry = 0 if fresh else dry + 1
        if dry >= (3 if most is None else 1):
            return
        seen.update(fresh)
        yield from fresh
