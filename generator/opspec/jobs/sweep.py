"""`sweep`: tries every distinct op of some models, and minimises each distinct failure once."""

import contextlib
import re
import shlex
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from opspec.backends import scripts
from opspec.backends.registry import target_of
from opspec.core.case import bind
from opspec.core.errors import SpecError, Unavailable
from opspec.core.observation import Observation, Obstacle
from opspec.core.progress import Progress, silent
from opspec.core.spec import Spec
from opspec.core.verdict import Verdict
from opspec.experiment.experiment import Experiment
from opspec.jobs.causes import Cause
from opspec.jobs.findings import Finding, Shelf
from opspec.jobs.minimize import Plan, reduce_seen
from opspec.jobs.run import Result
from opspec.jobs.sweep_rows import Outcome, Row, Sweep, op_rows, whole_row
from opspec.sources.models import load_models
from opspec.sources.specs.overrides import Override
from opspec.storage.store import STORE, Store, key_of
from opspec.trial.lab import Lab

_VALUES = ".opspec-values"  # in the sweep's own folder, where the workers of a cluster find it too
_SCOPE = "sweep"
_FEW_OPS = 100  # one worker is through with these before another has opened a slow plugin


class SweepShelf(Protocol):
    """Where a sweep puts its results. `report/` makes it a folder."""

    path: Path

    def opened(self) -> AbstractContextManager[None]: ...

    def shelf(self, name: str) -> Shelf:
        """For one failure."""

    def keep(self, sweep: Sweep) -> None: ...


class Sweeper:
    def __init__(
        self, lab: Lab, out: SweepShelf, tries_whole: bool = True, progress: Progress = silent
    ) -> None:
        self._lab, self._out, self._tries_whole, self._progress = lab, out, tries_whole, progress
        self._sweep = Sweep(out.path)

    def of_paths(
        self, paths: Sequence[Path], overrides: Sequence[Override] = (), more: Sequence[Spec] = ()
    ) -> Sweep:
        loaded = list(load_models(paths, overrides))
        refused = [Result.refused(file.path, file.error) for file in loaded if file.error]
        return self.run([*(spec for file in loaded for spec in file.specs), *more], refused)

    def run(self, models: Sequence[Spec], refused: Sequence[Result] = (), label: str = "") -> Sweep:
        """`label` names the models in the rows, if their paths do not."""
        started, sweep = time.monotonic(), self._sweep
        sweep.refused += refused
        with self._out.opened(), Store(sweep.out / STORE) as self._store, self._values() as folder:
            try:
                wholes = self._list_ops(models, folder, label)
                self._try_all([*wholes, *sweep.rows])  # the whole models take longest, so they start first
                sweep.rows += [whole for whole in wholes if self._fails_only_whole(whole)]
                self._minimize_failures()
                self._store.forget(_SCOPE)
            finally:
                sweep.seconds = time.monotonic() - started
                self._out.keep(sweep)
        return sweep

    @contextlib.contextmanager
    def _values(self) -> Iterator[Path]:
        folder = self._out.path.absolute() / _VALUES
        folder.mkdir(exist_ok=True)
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def _list_ops(self, models: Sequence[Spec], folder: Path, label: str) -> list[Row]:
        """Adds a row for each op that no earlier model had. Gives the models that are to run whole."""
        rows: dict[str, Row] = {}
        wholes = []
        for model in models:
            name = f"{label} ({model.name})" if label and len(models) > 1 else label or model.label
            self._progress(f"recording the ops of {name}")
            try:
                experiment = Experiment(self._lab, model)
                experiment.warm_up_target()
                (own_folder := folder / key_of(model.label)[:8]).mkdir(exist_ok=True)
                ops, whole = list(op_rows(experiment, own_folder, name)), whole_row(experiment, name)
            except (SpecError, Unavailable) as error:
                self._sweep.refused.append(Result.refused(name, error))
                continue
            if not ops and (why := experiment.why_unusable()):
                self._sweep.refused.append(Result.of(model, Observation("", obstacle=why)))
                continue
            wholes += [whole] if self._tries_whole and sum(len(row.uses) for row in ops) > 1 else []
            for row in ops or [whole]:
                if (first := rows.setdefault(row.identity, row)) is not row:
                    first.uses += row.uses
        self._sweep.rows += rows.values()
        return wholes

    def _try_all(self, rows: list[Row]) -> None:
        is_quick = len(rows) < _FEW_OPS and not self._lab.settings.cluster
        in_turn = is_quick and not any(row.experiment.runs_side_by_side for row in rows)
        tried = map(self._try, rows) if in_turn else self._lab.map(self._try, rows)
        for n, (row, seen) in enumerate(zip(rows, tried, strict=True), 1):
            row.seen = seen
            self._progress(f"{n} of {len(rows)} tried, {self._sweep.counts[Outcome.FAILS]} failing")
        missing = [row for row in self._sweep.rows if row.result.verdict is Verdict.UNAVAILABLE]
        self._sweep.refused += {r.uses[0].model: replace(r.result, exit_code=2) for r in missing}.values()

    def _try(self, row: Row) -> Observation:
        """Takes over what a stopped sweep had found. A finished one keeps nothing, as values may change."""
        script = scripts.repro(case := bind(row.experiment.finished(row.spec)))
        code = [path for path in self._lab.helper_files(script) if path.suffix == ".py"]
        with contextlib.suppress(Unavailable):
            code += target_of(case).files(self._lab, script)
        key = key_of(row.identity, self._lab.toolchain.fingerprint(code))
        if stored := self._store.get(key, 0):
            return Observation.from_json(stored)
        seen = row.experiment.observe(row.spec)
        if seen.failure:  # a worker that has run other ops may be at fault, or the toolchain itself
            seen = (
                row.experiment.examine(row.spec)
                if seen.finding
                else row.experiment.with_control(row.spec, seen)
            )
        if not seen.obstacle:
            self._store.put(key, 0, _SCOPE, seen.to_json())
        return seen

    def _fails_only_whole(self, whole: Row) -> bool:
        failure = whole.seen and whole.seen.finding
        ops = (row for row in self._sweep.rows if whole.uses[0].model in {use.model for use in row.uses})
        explained = {row.seen.finding.identity_without_dtypes for row in ops if row.seen and row.seen.finding}
        return bool(failure and failure.identity_without_dtypes not in explained)

    def _minimize_failures(self) -> None:
        groups: dict[str, list[Row]] = {}
        for row in self._sweep.rows:
            if row.outcome is Outcome.FAILS:
                groups.setdefault(_cause(row), []).append(row)
        for cause, found in zip(groups, self._lab.map(self._minimize, groups.items()), strict=True):
            for row in groups[cause]:
                _settle(row, found)

    def _minimize(self, group: tuple[str, list[Row]]) -> Finding | Result:
        cause, (row, *_) = group
        assert row.seen
        self._progress(f"minimising {row.name}")
        name = "-".join([*re.findall(r"\w+", row.name)[-1:], cause[:6]])
        experiment = row.experiment.sibling()
        return reduce_seen(experiment, row.spec, row.seen, self._out.shelf(name), Plan(workers=1))


def label_of(paths: Sequence[Path]) -> str:
    return shlex.join(sorted(str(path.resolve()) for path in paths))


def _cause(row: Row) -> str:
    assert row.seen and row.seen.finding
    cause = Cause.of(bind(row.spec), row.seen.finding)
    return key_of(repr(cause.failure), sorted(cause.words), sorted(cause.traits))


def _settle(row: Row, found: Finding | Result) -> None:
    assert row.seen
    if isinstance(found, Finding):
        row.finding = found
    if not (isinstance(found, Finding) and found.confirmed):
        reason = "it failed in a worker, but not when its script ran alone in a new process"
        row.seen = replace(row.seen, obstacle=Obstacle(Verdict.INCONCLUSIVE, reason))
    elif row.is_whole:  # its row becomes that of the ops that fail together
        row.spec, row.uses = found.spec, [row.uses[0]._replace(origin=found.origin)]
