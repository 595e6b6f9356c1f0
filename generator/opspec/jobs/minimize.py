"""`minimize`: the smallest case with the same failure."""

import re
import time
from collections import Counter
from dataclasses import replace

from opspec.core.case import bind
from opspec.core.failure import Failure, Kind
from opspec.core.judge import matches
from opspec.core.observation import Observation
from opspec.core.progress import Budget, Progress, silent
from opspec.core.spec import Spec
from opspec.core.stage import Stage
from opspec.core.verdict import Verdict
from opspec.experiment.experiment import Experiment
from opspec.jobs import findings
from opspec.jobs.findings import Finding, Shelf
from opspec.jobs.run import Result
from opspec.reduce import insight, simplify
from opspec.reduce.numbers import minimize as search
from opspec.reduce.numbers.history import Answer, History, OutOfBudget, Reply
from opspec.reduce.numbers.space import Point
from opspec.reduce.spaces import shapes_of, space_of
from opspec.reduce.template import Template
from opspec.storage.store import STORE, Store
from opspec.trial.lab import Lab

_HUNT = Budget(seconds=300)  # for a failure that the spec's own case does not show
_PATIENCE = 20  # a neighbour this many times slower than the failure is a hang, not worth waiting for


def minimize(
    lab: Lab,
    spec: Spec,
    out: Shelf,
    budget: Budget | None = None,
    explore: int = 0,
    rule: bool = False,
    progress: Progress = silent,
) -> Finding | Result:
    """A Result if there is no such failure. On Ctrl-C the best case so far is written first."""
    with out.opened(spec), Store(out.path / STORE) as store:
        experiment = Experiment(lab, spec, store, scope="minimize")
        found = Minimizer(experiment, experiment.spec, budget, progress).run(out, explore, rule)
        store.forget("minimize")
        return found


def minimize_seen(
    experiment: Experiment, spec: Spec, seen: Observation, out: Shelf, budget: Budget, progress: Progress
) -> Finding | Result:
    """For a failure that a trial of this experiment has just shown."""
    with out.opened(spec):
        return Minimizer(experiment, spec, budget, progress).run(out, known=seen)


class Minimizer:
    def __init__(
        self, experiment: Experiment, spec: Spec, budget: Budget | None = None, progress: Progress = silent
    ) -> None:
        self.experiment, self.spec, self._progress = experiment, spec, progress
        self._started = time.monotonic()
        self._budgets = [(budget or Budget()).start()]
        self._expect = bind(spec).expect
        self._first: Observation | None = None  # the first reproduction, which all others must equal
        self._best: tuple[Spec, Observation] | None = None
        self._saw_pass = False

    @property
    def trials(self) -> int:
        return self.experiment.trials

    def run(
        self, folder: Shelf, explore: int = 0, rule: bool = False, known: Observation | None = None
    ) -> Finding | Result:
        try:
            return self._run(folder, explore, rule, known)
        except KeyboardInterrupt:
            if self._best:
                findings.write_unconfirmed(self.experiment, *self._best, folder)
            raise

    def _run(self, folder: Shelf, explore: int, rule: bool, known: Observation | None) -> Finding | Result:
        experiment = self.experiment
        self._progress("running the spec's own case")
        start = known or experiment.examine(self.spec, control=False)
        if self._answer(self.spec, start).reply is not Reply.FAILS:
            start = experiment.with_control(self.spec, start)
            if start.obstacle or self._expect.passes:
                return self._nothing(start)
        original = experiment.finished(self.spec)
        spec = simplify.as_constructor(experiment, self.spec, self.fails) if self._first else self.spec
        spec = simplify.fewer_ops(experiment.lab, spec, self.fails) if self._first else spec
        template, history = self._history(spec, start)
        if (point := self._hunt(history)) is None:
            return self._nothing(start)
        assert self._first and self._first.failure
        history.space.shapes_only = not self._first.failure.has_message
        search.shrink(history, point, bind(spec).seed, explore, self._first.failure.says_unsupported)
        if not self._saw_pass and not known:
            checked = experiment.with_control(spec, self._first)
            if checked.obstacle:
                return self._nothing(checked)
        confirmed = self._confirm(template, history, point)
        best = confirmed[0] if confirmed else history.failing[0]
        notes = insight.of(history, best, rule, bind(spec).seed)
        spec, seen = confirmed[1:] if confirmed else (template.fill(best), self._first)
        self._progress("writing the result")
        seconds = time.monotonic() - self._started
        return findings.write(
            experiment, original, spec, seen, folder, self.trials, seconds, confirmed is not None, notes
        )

    def _nothing(self, seen: Observation) -> Result:
        result = replace(Result.of(self.spec, seen), seconds=time.monotonic() - self._started)
        if result.exit_code > 1 and seen.obstacle:
            return result
        reason = "; ".join(filter(None, [result.reason, f"no such failure in {self.trials} trials"]))
        return replace(result, exit_code=result.exit_code or 1, reason=reason)

    def _history(self, spec: Spec, start: Observation) -> tuple[Template, History]:
        template = Template(spec)
        space = space_of(self.experiment, template, shapes_only=False)
        history = History(space, lambda point: self._ask(template.fill(point)))
        history.record(space.start, self._answer(spec, start))
        return template, history

    def _hunt(self, history: History) -> Point | None:
        self._budgets.append(_HUNT.start())
        found = search.find(history, bind(self.spec).seed)
        self._budgets.pop()
        return found

    def fails(self, spec: Spec) -> bool:
        try:
            return self._ask(spec).reply is Reply.FAILS
        except OutOfBudget:
            return False

    def _ask(self, spec: Spec) -> Answer:
        if any(is_spent(self.trials) for is_spent in self._budgets):
            raise OutOfBudget
        best = f"; the smallest failing so far is {shapes_of(self._best[0])}" if self._best else ""
        self._progress(f"trial {self.trials + 1}: {shapes_of(spec)}{best}")
        timeout = until = None
        if self._first and (failure := self._first.failure) and failure.kind is not Kind.TIMEOUT:
            timeout = min(bind(spec).timeout, _PATIENCE * (self._first.seconds + 1))
            until = Stage.COMPILE if failure.stage is Stage.COMPILE else None
        return self._answer(spec, self.experiment.observe(spec, timeout=timeout, until=until))

    def _answer(self, spec: Spec, seen: Observation) -> Answer:
        if seen.clean:
            self._saw_pass = True
            return Answer(Reply.PASSES)
        if not seen.finding or not self._is_same(seen.finding):
            return Answer(
                Reply.INVALID if seen.obstacle and seen.obstacle.verdict is Verdict.INVALID else Reply.OTHER
            )
        self._first = self._first or seen
        if not self._best or _weight(spec) <= _weight(self._best[0]):
            self._best = spec, seen
        numbers = re.findall(
            r"(?<![\w.:])\d{1,18}(?![\w.]\w)", seen.finding.text if seen.finding.has_message else ""
        )
        return Answer(Reply.FAILS, tuple(map(int, numbers[:40])))

    def _is_same(self, failure: Failure) -> bool:
        if self._first and self._first.failure and failure.identity != self._first.failure.identity:
            return False
        return self._expect.passes or matches(self._expect, failure)

    def _confirm(
        self, template: Template, history: History, start: Point
    ) -> tuple[Point, Spec, Observation] | None:
        """The smallest case whose script also fails alone, in a new process."""
        simplified: dict[Point, Spec] = {}
        attempts: Counter[Point] = Counter()
        proven: dict[Point, tuple[Spec, Observation]] = {}

        def run(point: Point) -> bool:
            spec = template.fill(point)
            if not attempts[point] and (not simplified or history.is_flaky):
                simplified[point] = self._simplified(spec, history)
            attempts[point] += 1
            if attempts[point] <= 2 or history.is_flaky:  # after that, perhaps a removal did matter
                spec = simplified.get(point, spec)
            self._progress(f"confirming {shapes_of(spec)} in a new process")
            seen = self.experiment.confirm(spec, self._first)
            if seen.finding and self._is_same(seen.finding):
                proven[point] = spec, seen
            return point in proven

        point = search.confirm(history, start, bind(self.spec).seed, run)
        return None if point is None else (point, *proven[point])

    def _simplified(self, spec: Spec, history: History) -> Spec:
        assert self._first and self._first.failure
        if not self._first.failure.has_message:  # with only a symptom to go by, any change may be another bug
            return spec
        fewer = simplify.fewer_arguments(
            self.experiment, spec, lambda other: any(self.fails(other) for _ in range(history.attempts))
        )
        if fewer.data["op"] == spec.data["op"]:
            return fewer
        # Without an argument such as `groups`, shapes that were invalid may be valid.
        template, again = self._history(fewer, self._first)
        floors = [h.space.size(h.space.lowest(h.failing[0], h.space.knobs))[0] for h in (again, history)]
        if floors[0] < floors[1]:
            search.shrink(again, again.space.start, 0)
        return template.fill(again.failing[0])


def _weight(spec: Spec) -> int:
    return sum(item.size for item in bind(spec).inputs)
