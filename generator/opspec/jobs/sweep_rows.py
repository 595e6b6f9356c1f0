"""The rows of a sweep: the distinct ops of some models, and what became of each."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from opspec.core.case import bind
from opspec.core.observation import Observation, Obstacle
from opspec.core.origin import Origin
from opspec.core.spec import REMOVE, Spec
from opspec.core.verdict import Verdict, worst
from opspec.experiment.experiment import Experiment
from opspec.jobs.findings import Finding, inputs_as_json
from opspec.jobs.run import Result
from opspec.reduce import taking_apart
from opspec.storage.store import key_of

_NOT_OF_THE_OP = (
    "op",
    "inputs",
    "origin",
    "description",
    "source",
    "seed",
    "version",
    "dims",
    "where",
    "dtype",
)


class Outcome(StrEnum):
    """The worst first."""

    FAILS = "fails"
    NOT_TRIED = "could not be tried"
    COMPILES = "compiles"  # but nothing ran it, as on a machine without the device
    PASSES = "passes"


class Use(NamedTuple):
    """One place where a model runs the op."""

    model: str
    origin: Origin


@dataclass(eq=False)
class Row:
    experiment: Experiment = field(repr=False)
    spec: Spec = field(repr=False)  # the op alone, on the inputs that it had at its first use
    name: str  # what it calls, as F.conv2d
    uses: list[Use]
    is_whole: bool = False  # a whole model, and no op of it
    seen: Observation | None = None  # None until it has been tried
    finding: Finding | None = None  # its failure, minimised

    @property
    def code(self) -> str:
        if not (module := self.spec.get("op", "mlir")):
            return self.spec.op_text
        lines = [line.partition(" = ")[2].partition(" loc(")[0] for line in module.splitlines()]
        return next((line for line in lines if self.name.rpartition(".")[2] in line), self.name)

    @property
    def identity(self) -> str:
        """The same for the same op in any model, whatever its weights."""
        case = bind(self.spec)
        forms = [(i.shape, i.dtype, i.order, i.sharding, i.is_scalar and i.values) for i in case.inputs]
        settings = {key: value for key, value in self.spec.data.items() if key not in _NOT_OF_THE_OP}
        helpers = case.folder if case.constructor or "imports" in settings or case.command else None
        module = re.sub(r" loc\(.*| \{tt\.\S[^}]*\}|module @.*", "", case.mlir or "")
        return key_of(
            case.constructor, case.module_path, case.call, case.imports, module, forms, settings, helpers
        )

    @property
    def outcome(self) -> Outcome:
        if not self.seen or self.seen.obstacle:
            return Outcome.NOT_TRIED
        if self.seen.failure:
            return Outcome.FAILS
        return Outcome.COMPILES if self.seen.untested else Outcome.PASSES

    @property
    def result(self) -> Result:
        """As `run` would give it, for a spec that stands for whatever this op does."""
        seen = self.seen or Observation("", obstacle=Obstacle(Verdict.INCONCLUSIVE, "the sweep was stopped"))
        result = Result.of(self.spec if seen.finding else self.spec.edit({("expect",): "pass"}), seen)
        code = {Outcome.FAILS: 1, Outcome.NOT_TRIED: 3}.get(self.outcome, 0)
        return replace(result, spec=self.uses[0].model, exit_code=code)

    @property
    def out(self) -> Path | None:
        return self.finding.out if self.finding else None

    def to_json(self) -> dict[str, Any]:
        origin = self.uses[0].origin
        return self.result.to_json() | {
            "status": self.outcome,
            "op": self.code,
            "inputs": inputs_as_json(self.spec),
            "count": len(self.uses),
            "module_path": origin.module_path,
            "source": origin.source,
            "out": self.out and str(self.out),
        }


@dataclass
class Sweep:
    out: Path
    rows: list[Row] = field(default_factory=list)
    refused: list[Result] = field(default_factory=list)  # sources that could not be swept
    seconds: float = 0

    @property
    def counts(self) -> Counter[Outcome]:
        return Counter(row.outcome for row in self.rows)

    @property
    def findings(self) -> list[Finding]:
        return list({id(row.finding): row.finding for row in self.rows if row.finding}.values())

    @property
    def exit_code(self) -> int:
        tried = self.counts.keys() - {Outcome.NOT_TRIED}
        return worst([int(Outcome.FAILS in tried) if tried else 3, *(r.exit_code for r in self.refused)])


def whole_row(experiment: Experiment, label: str) -> Row:
    """Any failure counts in a sweep, whatever the spec expects."""
    spec = experiment.spec.edit({("expect",): REMOVE})
    return Row(experiment, spec, spec.name, [Use(label, bind(spec).origin)], is_whole=True)


def op_rows(experiment: Experiment, folder: Path, label: str) -> Iterator[Row]:
    """One for each distinct op of the model, which runs on the CPU. Its values are saved in the folder."""
    model = whole_row(experiment, label).spec
    if not (parts := taking_apart.finest(experiment, model, folder)):
        return
    for step, alike in parts.program.distinct().items():
        if spec := parts.spec(parts.program.apart([step])):
            spec = spec.edit({("description",): f"Found by sweeping {model.name}.", ("source",): REMOVE})
            yield Row(experiment, spec, step.op, [Use(label, each.origin) for each in alike])
