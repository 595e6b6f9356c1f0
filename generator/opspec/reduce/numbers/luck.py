"""Notices a flaky failure, by running again the passes that may have been luck."""

from opspec.reduce.numbers import filters
from opspec.reduce.numbers.history import History, Reply
from opspec.reduce.numbers.priors import Prior
from opspec.reduce.numbers.space import Knob, Point, put

_RATE_RUNS = 6  # of a failing case, for a first estimate of how often it fails
_ODD_RUNS = 2  # of passes that nothing explains; the confirmation is a third chance to notice
_LIKELY_FILTER = 0.04  # a filter of this weight explains a pass better than luck does,
_FILTER_FAILURES = 4  # if it lets this many failing values through; fewer fit some filter by chance
_COINCIDENCE = 6  # a doubt (see `_bounding_pass`) above which a pass gets one more trial than it would


def measure_rate(history: History, point: Point) -> None:
    while history.is_flaky and history.repeats.runs < _RATE_RUNS:
        history.ask(point)


def recheck(history: History) -> Point | None:
    """Runs the doubtful passes again. Gives the point to descend from anew, if one of them was luck."""
    best, knew_flaky = history.failing[0], history.is_flaky
    for point in [*_odd_passes(history, best), *_lone_passes(history, best)]:
        if any(history.ask(point) is Reply.FAILS for _ in range(history.attempts)):
            break
    measure_rate(history, best)
    return history.failing[0] if history.failing[0] != best or history.is_flaky != knew_flaky else None


def _odd_passes(history: History, best: Point) -> list[Point]:
    """Passes that are larger than a failure, though no filter tells them from the failures."""
    larger = sorted(history.passing_above(best), key=history.space.size)
    if history.is_flaky or any(history.replies[point].total() > 1 for point in larger):
        return []  # it is known already, or an earlier search has looked
    if any(_has_filter(history, knob, larger) for knob in history.space.knobs):
        return []
    # If each of its numbers has been in a failure, not even an unknown filter can be the reason.
    odd = [p for p in larger if all(any(f[n] == x for f in history.numbers) for n, x in enumerate(p))]
    return (odd * _ODD_RUNS)[:_ODD_RUNS] or larger[:1]


def _has_filter(history: History, knob: Knob, passes: list[Point]) -> bool:
    failing = sorted(history.failing_values(knob))
    return len(failing) >= _FILTER_FAILURES and any(
        kind.weight >= _LIKELY_FILTER and not any(kind.allows(point[knob[0]]) for point in passes)
        for kind in filters.allowing(failing)
    )


def _lone_passes(history: History, best: Point) -> list[Point]:
    """Of the passes just below the result, one for each knob, those that a second run should back up."""
    knobs = [knob for knob in history.space.knobs if not history.error_gives_limit(best, knob)]
    doubts = dict(filter(None, (_bounding_pass(history, best, knob) for knob in knobs)))
    if history.is_flaky:
        return list(doubts)
    lone = sorted((point for point in doubts if doubts[point]), key=doubts.__getitem__, reverse=True)
    # The most doubtful one always runs again, or flakiness would seldom show.
    return lone[:1] + [point for point in lone if doubts[point] > _COINCIDENCE]


def _bounding_pass(history: History, best: Point, knob: Knob) -> tuple[Point, float] | None:
    """The result with this knob at the highest lower value that passed, and the doubt about that pass.

    The doubt is the weight of the thresholds that this one trial rules out, over that of those left; so it
    is 0 if the value has passed twice. After a lucky pass at 324 every higher value fails, and the search
    ends at 325 with no other pass near. A true threshold is usually closed in from both sides, or is round.
    """
    value, floor = best[knob[0]], history.space.low(knob)
    passes = [p for p in history.passing_above(put(best, {knob: 0})) if p[knob[0]] < value]
    below = sorted(p[knob[0]] for p in passes for _ in range(history.replies[p][Reply.PASSES]))
    if not below or not history.space.is_valid(nearest := put(best, {knob: below[-1]})):
        return None
    prior = Prior(floor, max(history.failing_values(knob)), {})
    second, highest = [floor - 1, *below][-2:]
    return nearest, (prior.upto(highest) - prior.upto(second)) / (prior.upto(value) - prior.upto(highest))
