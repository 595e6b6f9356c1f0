"""`minimize`, `isolate` and `sweep`, starting from the user's own command in place of a spec."""

import contextlib
import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from opspec.core.errors import OpspecError
from opspec.core.spec import Spec
from opspec.core.verdict import Verdict
from opspec.experiment.experiment import Experiment
from opspec.jobs.capture import Capture, captured
from opspec.jobs.findings import Finding, Shelf
from opspec.jobs.minimize import Plan, reduce_seen
from opspec.jobs.run import Result
from opspec.jobs.sweep import Sweeper
from opspec.jobs.sweep_rows import Sweep
from opspec.sources.capture.command import Command
from opspec.sources.specs.load import overridden
from opspec.sources.specs.overrides import Override
from opspec.trial.lab import Lab


@dataclass(frozen=True)
class UsersRun:
    command: Command
    overrides: Sequence[Override]
    lab_for: Callable[
        [str | None], Lab
    ]  # given the interpreter that the command used; the same lab each time

    @property
    def label(self) -> str:
        """What its results belong to."""
        return f"{os.getcwd()}: {self.command}"

    def reduce(self, out: Shelf, plan: Plan) -> Finding | Result:
        """A Result if no captured program gives the failure that the command showed."""
        started = time.monotonic()
        plan.progress(f"running {self.command}")
        with captured(self.command, self._warm_up) as capture:
            tried = []
            for spec in self._candidates(capture):
                plan.progress(f"running {spec.name} as it was captured")
                experiment = Experiment(self.lab_for(capture.python), spec)
                tried.append(Result.of(spec, seen := experiment.examine(experiment.spec)))
                if tried[-1].verdict is Verdict.REPRODUCED:
                    notes = [] if capture.failure else [f"Captured only: {capture.why_no_failure}."]
                    found = reduce_seen(experiment, experiment.spec, seen, out, replace(plan, notes=notes))
                    return self._labelled(found, time.monotonic() - started)
            return self._nothing(capture, tried, time.monotonic() - started)

    def sweep(self, sweeper_for: Callable[[Lab], Sweeper]) -> Sweep:
        with captured(self.command, self._warm_up, dry=True) as capture:
            if not capture.specs:
                raise OpspecError(f"no program was found in `{self.command}`: {'; '.join(capture.notes)}")
            models = [self._as_asked(spec) for spec in capture.specs]
            return sweeper_for(self.lab_for(capture.python)).run(models, label=str(self.command))

    def _as_asked(self, spec: Spec) -> Spec:
        return overridden(spec, self.overrides)

    def _warm_up(self, spec: Spec, python: str) -> None:
        """The workers start while the command still runs."""
        with contextlib.suppress(OpspecError):
            Experiment(self.lab_for(python), self._as_asked(spec)).warm_up_target()

    def _candidates(self, capture: Capture) -> list[Spec]:
        """A command that never met the compiler in question could not show its failure, so any counts."""
        is_another_compiler = not capture.compiled or any(key[0] != "expect" for key, _ in self.overrides)
        specs = capture.suspects if capture.failure else capture.specs if is_another_compiler else []
        return [self._as_asked(spec) for spec in specs]

    def _labelled(self, found: Finding | Result, seconds: float) -> Finding | Result:
        if isinstance(found, Result):
            return replace(found, spec=str(self.command), seconds=seconds)
        return replace(found, result=replace(found.result, spec=str(self.command), seconds=seconds))

    def _nothing(self, capture: Capture, tried: list[Result], seconds: float) -> Result:
        worst = max(tried, key=lambda result: result.verdict is not Verdict.PASSED, default=None)
        if worst and worst.verdict is Verdict.UNAVAILABLE:
            return replace(worst, spec=str(self.command))
        if capture.failure:
            verdict, code = Verdict.INCONCLUSIVE, 3
            why = "no captured program gives that" if tried else "that was outside any compiler"
            reasons = [f"the command failed ({capture.failure.headline[:300]}), but {why}"]
        else:
            is_open = worst and worst.verdict is not Verdict.PASSED
            verdict, code = (Verdict.INCONCLUSIVE, 3) if is_open or not capture.specs else (Verdict.PASSED, 1)
            reasons = [capture.why_no_failure]
        reasons += [f"{worst.spec.rpartition('/')[2]}: {worst.summary}"] if worst else []
        reason = "; ".join([*reasons, *capture.notes])
        return Result(
            str(self.command), verdict, code, None, worst.ran_on if worst else None, seconds, reason
        )
