"""The pass that lowers sizes and other numbers. The search itself is in `reduce/numbers`."""

import contextlib
from collections import Counter

from opspec.backends import scripts
from opspec.core.case import bind
from opspec.core.failure import Kind
from opspec.core.spec import Spec
from opspec.core.stage import Stage
from opspec.reduce import lookahead
from opspec.reduce.lookahead import Ask
from opspec.reduce.numbers import minimize as search
from opspec.reduce.numbers.history import Answer, History, OutOfBudget, Reply
from opspec.reduce.numbers.space import Point, Space
from opspec.reduce.parts.python import RANDOM_FILLS
from opspec.reduce.passes import values
from opspec.reduce.passes.low_rank_trials import LowRankTrials
from opspec.reduce.problem import Problem
from opspec.reduce.spaces import MOST_NUMBERS, NumberSearch, space_of, template_of
from opspec.reduce.template import Template

# More draws of the result and of the pass beside it. A failure on half of all draws then shows 7 times in 8.
REDRAWS = 3
# A rare value gets rarer with each element less, so drawing again and again finds it only in small cases.
_FEW_ELEMENTS = 40


def lower_numbers(problem: Problem) -> None:
    redraws = draws_may_matter(problem, problem.best) and not problem.is_flaky
    if not (history := _search(problem, redraws)) or not (redraws and history.is_flaky):
        return
    # One size has both failed and passed. If its very script does too, the values are not the reason.
    for _ in range(REDRAWS):
        problem.trial(problem.best)
    problem.fails_on_some_draws = not problem.is_flaky
    if problem.is_flaky or _is_large(history):
        values.crop_values(problem)
        problem.numbers = None
        _search(problem, redraws=False)


def _search(problem: Problem, redraws: bool) -> History | None:
    """None if there is nothing to search for."""
    template = template_of(problem.experiment, problem.best)
    if len(template.numbers) > MOST_NUMBERS:
        problem.notes.append(f"Its sizes were not lowered: it has more than {MOST_NUMBERS} numbers.")
        return None
    space = space_of(problem.experiment, template, shapes_only=not problem.failure.has_message)
    if problem.numbers and not _has_new_room(problem, problem.numbers, space):
        return None
    known = [problem.answer_of(problem.best), *[Answer(Reply.PASSES)] * problem.is_flaky]
    seed, floor_first = bind(problem.best).seed, problem.failure.says_unsupported

    def descend(ask: Ask) -> History:
        def ask_unless_cropping_is_quicker(spec: Spec | None) -> Answer:
            if redraws and history.is_flaky and _is_large(history):
                raise OutOfBudget
            return ask(spec)

        history = history_of(template, space, ask_unless_cropping_is_quicker, redraws)
        for answer in known:
            history.record(space.start, answer)
        search.shrink(history, space.start, seed, problem.explore, floor_first, spread=False)
        with contextlib.suppress(OutOfBudget):
            if redraws and _other_draws_disagree(history):
                search.shrink(history, history.failing[0], seed, spread=False)
        return history

    trials = LowRankTrials(problem)
    history = lookahead.run(problem, descend, trials.ask, trials.form_of)
    trials.finish()
    problem.numbers = NumberSearch(template, history, trials.best, trials.needed)
    return history


def _is_large(history: History) -> bool:
    return history.space.size(history.failing[0])[0] > _FEW_ELEMENTS


def spread_product(problem: Problem) -> None:
    """A product that had to stay in several dimensions is shared out among them, for the smallest sum."""
    if (last := problem.numbers) and last.found is problem.best:
        search.spread(last.history)
        problem.numbers = last._replace(found=problem.best)


def history_of(template: Template, space: Space, ask: Ask, redraws: bool) -> History:
    """With `redraws`, a case that is tried again gets new random values."""
    tries = Counter([space.start])

    def trial(point: Point) -> Answer:
        tries[point] += 1
        return ask(redrawn(template.fill(point), (tries[point] - 1) * redraws))

    return History(space, trial)


def history_around(problem: Problem, spec: Spec, own: Answer) -> History:
    """One that knows only what the spec itself gave."""
    template = template_of(problem.experiment, spec)
    space = space_of(problem.experiment, template, shapes_only=False)
    history = history_of(template, space, problem.try_and_adopt, draws_may_matter(problem, spec))
    history.record(space.start, own)
    return history


def redrawn(spec: Spec, draw: int) -> Spec:
    return spec.edit({("seed",): (bind(spec).seed + draw) % 2**32}) if draw else spec


def draws_may_matter(problem: Problem, spec: Spec) -> bool:
    """Whether the op runs on random values before it fails. A compiler does not see them."""
    case, failure = bind(spec), problem.first and problem.first.failure
    runs = not failure or failure.kind is Kind.VALUES or failure.stage is Stage.RUN
    is_random = case.constructor or any(item.fill in RANDOM_FILLS for item in case.inputs)
    untested = problem.first and problem.first.untested
    return bool(runs and is_random and not untested and scripts.repro(case).allocates)


def _other_draws_disagree(history: History) -> bool:
    """Whether the result passes on some values, or the pass beside it fails on some."""
    best = history.failing[0]
    if history.is_flaky:  # the search has known, and retried its passes
        return False
    for point in filter(None, [search.nearest_pass(history, best), best]):
        while history.replies[point].total() <= REDRAWS and not history.is_flaky:
            history.ask(point)
    return history.is_flaky


def _has_new_room(problem: Problem, last: NumberSearch, space: Space) -> bool:
    """Whether the case has changed, since the last search, in a way that may let its numbers go lower."""
    before, now = problem.size(last.found), problem.size(problem.best)
    if before[:3] != now[:3] or before.odd_dtypes != now.odd_dtypes:  # other ops, calls or dtypes
        return True
    if problem.is_flaky and not last.history.is_flaky:
        return True
    # Without an argument such as `groups`, shapes that were invalid may be valid.
    old = last.history.space
    floors = old.lowest(last.history.failing[0], old.knobs), space.lowest(space.start, space.knobs)
    return now.extras < before.extras and space.size(floors[1])[0] < old.size(floors[0])[0]
