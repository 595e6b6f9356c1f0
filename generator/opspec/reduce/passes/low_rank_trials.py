"""Runs the trials of a search for numbers without the axes that it has already taken to 1.

Once [1, 1, 1000] fails, the next trial is [216] and not [1, 1, 216]. The search then ends at its lowest
rank, and has seen the pass beside its result there, which would otherwise cost a trial each.
"""

from typing import NamedTuple

from opspec.core.case import bind
from opspec.core.spec import Spec
from opspec.reduce.axes import axes_of
from opspec.reduce.numbers.history import Answer, Reply
from opspec.reduce.passes.ranks import Dropped, are_leading, idle_axes, lower_forms, without_axes
from opspec.reduce.problem import Problem


class _Lowered(NamedTuple):
    dropped: Dropped
    spec: Spec


class LowRankTrials:
    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self.needed: Dropped | None = None  # axes without which the failure went away
        self._harmless: list[Dropped] = []  # a case without them has failed
        self._lowered_best: _Lowered | None = None
        self._was_passed_over = False  # whether `best` failed, and the problem kept another case
        self._take(problem.best)

    def ask(self, spec: Spec | None) -> Answer:
        if not spec:
            return Answer(Reply.INVALID)
        problem, best, form = self._problem, self._lowered_best, self.form_of(spec)
        answer = problem.try_and_adopt(form)
        if best and form is not spec and best.dropped not in self._harmless:
            answer = self._with_rank_checked(spec, answer, best)
        if answer.reply is Reply.FAILS and problem.size(spec) < problem.size(self.best):
            self._take(spec)
            self._was_passed_over = problem.best is not form and problem.best is not spec
        return answer

    def _with_rank_checked(self, spec: Spec, at_low_rank: Answer, best: _Lowered) -> Answer:
        """Until a case has failed without these axes, any other answer may be due to their loss."""
        problem, reply = self._problem, at_low_rank.reply
        if reply is Reply.FAILS or (reply is Reply.PASSES and problem.consider(best.spec)):
            self._harmless.append(best.dropped)
            return at_low_rank
        answer = problem.try_and_adopt(spec)
        if reply is Reply.PASSES or answer.reply is not reply:  # else it is this size that has another bug
            self.needed, self._lowered_best = best.dropped, None
        return answer

    def finish(self) -> None:
        """[1, 1, 1024] does not take the place of [32, 32], since its rank is higher. [1024] does."""
        if self._was_passed_over:
            any(self._problem.consider(lowered) for _, lowered in lower_forms(self._problem, self.best))

    def form_of(self, spec: Spec) -> Spec:
        """It loses all the axes that the best case can lose, or none."""
        dropped = self._lowered_best.dropped if self._lowered_best else {}
        sizes = {spec.shapes[name][axis] for name, axes in dropped.items() for axis in axes}
        # While more axes are being tried at 1, it is too early to find out whether these can go.
        if sizes != {1} or _ones(spec) > _ones(self.best):
            return spec
        return without_axes(self._problem, spec, axes_of(self._problem.experiment.lab, spec), dropped) or spec

    def _take(self, spec: Spec) -> None:
        self.best = spec  # at its full rank
        self._lowered_best = None
        case = bind(spec)
        has_stored_values = any(item.fill in ("file", "literal") for item in case.inputs)
        if self.needed or case.mlir or has_stored_values or all(1 not in item.shape for item in case.inputs):
            return
        dropped = idle_axes(spec, axes := axes_of(self._problem.experiment.lab, spec))
        can_go = any(dropped.values()) and are_leading(dropped)
        if can_go and (lowered := without_axes(self._problem, spec, axes, dropped)):
            self._lowered_best = _Lowered(dropped, lowered)


def _ones(spec: Spec) -> int:
    return sum(shape.count(1) for shape in spec.shapes.values())
