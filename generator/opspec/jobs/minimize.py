"""`minimize` and `isolate`: the smallest case with the same failure. They differ only in their passes."""

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from opspec.core.background import in_background
from opspec.core.case import bind
from opspec.core.observation import Observation
from opspec.core.progress import Budget, Progress, silent
from opspec.core.spec import Spec
from opspec.core.verdict import Verdict
from opspec.experiment.experiment import Experiment
from opspec.jobs import findings
from opspec.jobs.findings import Finding, Shelf
from opspec.jobs.run import Result
from opspec.reduce import engine, insight, start
from opspec.reduce.engine import Pass
from opspec.reduce.numbers.history import Reply
from opspec.reduce.passes.numbers import lower_numbers
from opspec.reduce.problem import Problem
from opspec.storage.store import STORE, Store
from opspec.trial.lab import Lab


@dataclass(frozen=True)
class Plan:
    passes: Sequence[Pass] = engine.MINIMIZE
    budget: Budget | None = None
    explore: int = 0  # more trials that Hypothesis may draw below the best case
    rule: bool = False  # whether to spend more trials on a rule for which shapes fail
    progress: Progress = silent
    workers: int | None = None  # default: one for each core
    notes: Sequence[str] = ()  # for the report

    @classmethod
    def to_isolate(cls, progress: Progress = silent, workers: int | None = None) -> "Plan":
        return cls(engine.ISOLATE, progress=progress, workers=workers)

    @property
    def changes_sizes(self) -> bool:
        return lower_numbers in self.passes


def reduce_spec(lab: Lab, spec: Spec, out: Shelf, plan: Plan) -> Finding | Result:
    """A Result if there is no such failure. On Ctrl-C the best case so far is written first."""
    if not plan.changes_sizes:
        bind(spec)  # refuses a shape of "?"
    with out.opened(spec), Store(out.path / STORE) as store:
        experiment = Experiment(lab, spec, store, scope="minimize")
        found = _reduce(experiment, experiment.spec, None, out, plan)
        store.forget("minimize")
        return found


def reduce_seen(
    experiment: Experiment, spec: Spec, seen: Observation, out: Shelf, plan: Plan
) -> Finding | Result:
    """For a failure that a trial of this experiment has just shown."""
    with out.opened(spec):
        return _reduce(experiment, spec, seen, out, plan)


def _reduce(
    experiment: Experiment, spec: Spec, known: Observation | None, out: Shelf, plan: Plan
) -> Finding | Result:
    started = time.monotonic()
    with experiment.lab.temporary_folder() as scratch:
        problem = Problem(experiment, spec, Path(scratch), plan.budget, plan.progress)
        problem.explore, problem.notes = plan.explore, list(plan.notes)
        # Trials that turn out not to be needed would eat a budget of trials.
        problem.workers = 1 if plan.budget and plan.budget.trials else plan.workers or os.cpu_count() or 1
        if problem.workers > 1 and not spec.open_inputs:  # both processes take seconds to start
            in_background(lambda: experiment.prepare_confirmation(spec))
        try:
            own = _find_failure(problem, known, plan)
            if not problem.adopted:
                return _nothing(problem, own, started)
            experiment.prepare_confirmation(problem.with_expectation(problem.best))
            engine.reduce(problem, plan.passes)
            if not problem.saw_pass and not known:
                own = experiment.with_control(*problem.adopted[0])
                if own.obstacle:
                    return _nothing(problem, own, started)
            return _finish(problem, out, plan, started)
        except KeyboardInterrupt:
            if problem.adopted:
                findings.write_unconfirmed(problem, out)
            raise


def _find_failure(problem: Problem, known: Observation | None, plan: Plan) -> Observation:
    """Leaves a failing case in the problem, if it finds one. Gives what the spec's own case showed."""
    experiment, spec = problem.experiment, problem.original
    if spec.open_inputs:
        return start.look_for_shapes(problem, spec)
    plan.progress("running the spec's own case")
    own = known or experiment.examine(spec, control=False)
    if (answer := problem.record(spec, own)).reply is Reply.FAILS:
        problem.adopt(spec)
        return own
    own = experiment.with_control(spec, own)
    if own.failure and (not own.obstacle or own.obstacle.verdict is Verdict.INCONCLUSIVE):
        start.look_in_parts(problem, own)
    if plan.changes_sizes and not (problem.adopted or own.obstacle or bind(spec).expect.passes):
        start.look_around(problem, spec, answer)
    return own


def _finish(problem: Problem, out: Shelf, plan: Plan, started: float) -> Finding:
    best = problem.best
    alone = in_background(lambda: engine.run_alone(problem, best))  # the rest is done beside it
    said, files = insight.about_sizes(problem, plan.rule), findings.files_of(problem, best)
    plan.progress("confirming in a new process")
    confirmed = engine.confirm(problem, plan.passes, alone)
    spec, seen = confirmed or problem.adopted[-1]
    if spec is not best:
        said, files = insight.Insight(), findings.files_of(problem, spec)
    if spec is problem.original and not plan.changes_sizes:
        problem.notes.append("Nothing smaller fails: this is the whole model.")
    said, seconds = insight.with_flakiness(said, problem), time.monotonic() - started
    return findings.write(problem, files, seen, out, seconds, bool(confirmed), said)


def _nothing(problem: Problem, seen: Observation, started: float) -> Result:
    spec = problem.original.with_open_sizes(1, rank=4)
    result = replace(Result.of(spec, seen), seconds=time.monotonic() - started)
    if result.exit_code > 1 and seen.obstacle:
        return result
    reasons = [result.reason, f"no such failure in {problem.trials} trials"]
    if problem.other and not seen.finding:
        reasons.append(f"some failed in another way: {problem.other.headline[:300]}")
    reason = "; ".join(filter(None, reasons))
    return replace(result, exit_code=result.exit_code or 1, reason=reason)
