"""`isolate`: from a whole model to the fewest ops that fail in the same way."""

import tempfile
import time
from dataclasses import replace

from opspec.backends import scripts
from opspec.backends.export import Exported, export
from opspec.core.case import bind
from opspec.core.errors import OpspecError
from opspec.core.failure import Kind
from opspec.core.hooks import hook
from opspec.core.judge import matches
from opspec.core.observation import Observation
from opspec.core.progress import Progress, silent
from opspec.core.spec import REMOVE, Spec
from opspec.core.stage import Stage
from opspec.experiment import mlir_input
from opspec.experiment.experiment import Experiment
from opspec.inside import torch_record
from opspec.jobs import findings
from opspec.jobs.findings import Finding, Shelf
from opspec.jobs.run import Result
from opspec.reduce import simplify
from opspec.reduce.insight import Insight
from opspec.reduce.numbers.history import Reply
from opspec.reduce.recording import Recording
from opspec.reduce.runs import first_failing, shortest_run
from opspec.trial.lab import Lab


def isolate(lab: Lab, spec: Spec, folder: Shelf, progress: Progress = silent) -> Finding | Result:
    """A Result if the model does not fail as the spec expects."""
    started = time.monotonic()
    with (
        folder.opened(spec),
        tempfile.TemporaryDirectory(prefix="opspec-") as captures,
    ):
        experiment = Experiment(lab, spec)
        progress("running the whole model")
        first, expect = experiment.examine(experiment.spec), bind(spec).expect
        result = Result.of(spec, first)
        nothing = replace(result, exit_code=result.exit_code or 1)
        # A deep model's own rounding can hide one op's wrong values, which stand out once it runs alone.
        failure = first.failure if first.failure and first.failure.kind is Kind.VALUES else first.finding
        if not failure or not (expect.passes or matches(expect, failure)):
            return nothing
        isolator = _Isolator(experiment, first, progress)
        parts = isolator.torch_parts(captures) if spec.data["framework"] == "torch" else isolator.mlir_parts()
        whole, confirmed = experiment.spec, False
        # Alone, the whole model's script cannot tell noise from a bug.
        for part in [*parts, whole] if first.finding else parts:
            progress("confirming in a new process")
            seen = experiment.confirm(part, first)
            if confirmed := isolator.is_same(seen):
                break
        if not confirmed and not first.finding:
            return nothing
        finding = findings.write(
            experiment,
            whole,
            part,
            seen if confirmed else first,
            folder,
            experiment.trials,
            time.monotonic() - started,
            confirmed,
            Insight(),
            ["Nothing smaller fails: this is the whole model." + isolator.obstacle] if part is whole else [],
        )
        return replace(finding, module_path=None if part is whole else isolator.module_path)


class _Isolator:
    def __init__(self, experiment: Experiment, first: Observation, progress: Progress) -> None:
        self._experiment, self._first, self._progress = experiment, first, progress
        self.module_path: str | None = None
        self.obstacle = ""

    def is_same(self, seen: Observation) -> bool:
        return bool(
            seen.finding and self._first.failure and seen.finding.identity == self._first.failure.identity
        )

    def _ask(self, spec: Spec, what: str = "") -> Reply:
        self._progress(f"trial {self._experiment.trials + 1}{what}")
        stage = self._first.failure.stage if self._first.failure else ""
        seen = self._experiment.observe(spec, until=Stage.COMPILE if stage is Stage.COMPILE else None)
        if self.is_same(seen):
            return Reply.FAILS
        got_past = not seen.failure or (
            seen.failure.stage is Stage.COMPARE and (stage is not Stage.COMPARE or seen.obstacle)
        )
        return Reply.PASSES if got_past else Reply.OTHER

    def _fails(self, spec: Spec, what: str = "") -> bool:
        return self._ask(spec, what) is Reply.FAILS

    def torch_parts(self, folder: str) -> list[Spec]:
        """What failed in a worker, the simplest first."""
        whole = self._experiment.spec
        self._progress("recording the model's ops on the CPU")
        case = replace(bind(whole), grad=False, reference=None)
        function = "forward" if case.constructor and case.call else "op"
        question = hook(torch_record.record, function=function, names=case.names, folder=folder)
        answer = scripts.query(
            self._experiment.lab, scripts.reference_only(case).ending_at(Stage.BUILD), question
        )
        if not answer.value:
            raise OpspecError(f"cannot record the model on the CPU: {answer.last_words}")
        recording = Recording(whole, **answer.value)
        count, failed = len(recording.steps), set[tuple[int, ...]]()

        def fails(kept: tuple[int, ...]) -> bool:
            if self._fails(recording.of_steps(kept), f": ops {kept[0] + 1} to {kept[-1] + 1} of {count}"):
                failed.add(kept)
            return kept in failed

        # One op alone is the usual cause, and far quicker to look for than a run of them.
        single = first_failing(
            recording.distinct(), lambda kept: self._ask(recording.apart(kept), f": {len(kept)} ops")
        )
        if single is not None and fails((single,)):
            kept: tuple[int, ...] = (single,)
        elif (kept := tuple(shortest_run(count, fails)) if count else ()) not in failed:
            return []
        self.module_path = recording.path(kept)
        simpler = next(filter(self._fails, recording.forms(kept)), None)
        if count == 1 and not case.constructor:
            return []
        where = f" from the module {self.module_path}" if self.module_path else ""
        described = {("description",): f"Isolated{where} of {whole.name}."}
        return [part.edit(dict(described.items())) for part in (simpler, recording.of_steps(kept)) if part]

    def mlir_parts(self) -> list[Spec]:
        """A jax program is reduced as the StableHLO that it traces to."""
        experiment, spec = self._experiment, self._experiment.spec
        if spec.data["framework"] == "jax":
            exported = export(experiment.lab, bind(spec))
            if not isinstance(exported, Exported):
                return []
            own = (
                "inputs",
                "grad",
                "train",
                "mesh",
                "output_sharding",
                "reference",
                "dims",
                "where",
                "imports",
            )
            spec = spec.edit(
                {("framework",): "mlir", ("op",): {"mlir": exported.mlir}, **{(k,): REMOVE for k in own}}
            )
            spec = mlir_input.resolve(experiment.lab, spec)
            if not self._fails(spec):
                self.obstacle = " Its StableHLO alone, on random inputs, does not show the failure."
                return []
        fewer = simplify.fewer_ops(experiment.lab, spec, self._fails)
        return [] if fewer is spec else [fewer]
