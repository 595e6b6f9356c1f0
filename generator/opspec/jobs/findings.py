"""A result folder: the spec, its script, its MLIR, its log and a report."""

import contextlib
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from opspec.backends import ir, scripts
from opspec.backends.lit import command_files
from opspec.backends.registry import target_of
from opspec.core.case import bind
from opspec.core.errors import OpspecError
from opspec.core.observation import Observation
from opspec.core.origin import Origin
from opspec.core.script import Script
from opspec.core.spec import Key, Spec
from opspec.core.verdict import Verdict
from opspec.jobs.run import Result
from opspec.reduce.insight import Insight
from opspec.reduce.problem import Problem
from opspec.sources.specs import files
from opspec.storage.folder import Contents
from opspec.trial.lab import Lab


@dataclass(frozen=True)
class Finding:
    result: Result
    spec: Spec = field(repr=False)
    elements: int
    trials: int
    confirmed: bool
    out: Path
    insight: Insight
    notes: tuple[str, ...] = ()
    new: bool = True  # false for the failure that a fuzzed spec already expects
    original: Spec | None = field(default=None, repr=False)  # what it was reduced from
    files: Contents = field(default_factory=dict, repr=False)  # all of its folder but the report
    versions: dict[str, str] = field(default_factory=dict, repr=False)

    @property
    def exit_code(self) -> int:
        return 0 if self.confirmed else 3

    @property
    def origin(self) -> Origin:
        return bind(self.spec).origin

    @property
    def module_path(self) -> str | None:
        return self.origin.module_path

    @property
    def inputs(self) -> dict[str, dict[str, Any]]:
        return inputs_as_json(self.spec)

    def to_json(self) -> dict[str, Any]:
        own = {
            "inputs": self.inputs,
            "elements": self.elements,
            "trials": self.trials,
            "confirmed": self.confirmed,
        }
        return (
            self.result.to_json()
            | own
            | self.insight.to_json()
            | {"op": self.spec.op_text, "module_path": self.module_path, "source": self.origin.source}
            | {"new": self.new, "out": str(self.out)}
        )


def inputs_as_json(spec: Spec) -> dict[str, dict[str, Any]]:
    return {item.name: {"shape": list(item.shape), "dtype": item.dtype} for item in bind(spec).inputs}


class Shelf(Protocol):
    """Where a job puts its result. `report/` makes it a folder."""

    path: Path

    def opened(self, spec: Spec) -> AbstractContextManager[None]:
        """Held while the job works on this spec. It refuses before the work starts, if it must."""

    def keep(self, finding: Finding) -> None: ...

    def keep_interrupted(self, files: Contents) -> None:
        """The best case so far, which is not confirmed."""


class Files(NamedTuple):
    """Those of a result that do not depend on how its confirmation went."""

    spec: Spec  # as it is written, with the files that it reads beside it
    elements: int
    contents: dict[str, str | Path]
    notes: list[str]


def files_of(problem: Problem, spec: Spec) -> Files:
    experiment = problem.experiment
    spec = experiment.finished(problem.with_expectation(spec))
    case = bind(spec)
    moved, contents = _sources(experiment.lab, spec)
    notes = _on_users_data(problem.original, moved)
    with contextlib.suppress(OpspecError):
        ran = experiment.script(spec, alone=True)
        if isinstance(ran, Script) and ran.untested and ran.python:
            contents |= {"repro_card.py": contents["repro.py"]}
        if isinstance(ran, Script):
            contents |= {"repro.py": ran.text}
    try:
        made = ir.make(experiment.lab, case)
        contents |= {"minimal.mlir": made.text} | command_files(case, made.text)
        notes += [made.note] if made.note else []
    except OpspecError as error:
        contents["minimal.mlir"] = f"// No StableHLO: {' '.join(str(error).split())}\n"
        notes.append(f"no MLIR: {error}")
    return Files(moved, experiment.elements(spec), contents, notes)


def write(
    problem: Problem,
    made: Files,
    seen: Observation,
    out: Shelf,
    seconds: float,
    confirmed: bool,
    insight: Insight,
) -> Finding:
    lab, notes = problem.experiment.lab, list(dict.fromkeys([*problem.notes, *made.notes]))
    if not confirmed:
        notes.append("Not confirmed: the script did not fail again when run alone in a new process.")
    verdict = Verdict.REPRODUCED if confirmed else Verdict.INCONCLUSIVE
    result = Result(problem.original.label, verdict, 0, seen.failure, seen.ran_on, seconds, "; ".join(notes))
    case = bind(made.spec)
    versions = lab.toolchain.versions_for(*scripts.repro(case).packages) | target_of(case).versions(lab)
    finding = Finding(
        replace(result, log=seen.log, untested=seen.untested),
        made.spec,
        made.elements,
        problem.trials,
        confirmed,
        out.path,
        insight,
        tuple(notes),
        original=problem.original,
        files=made.contents | {"minimal.log": seen.log},
        versions=versions | {"python": lab.toolchain.versions["python"]},
    )
    out.keep(finding)
    return replace(finding, out=out.path, spec=replace(made.spec, path=out.path / "spec.yaml", name="spec"))


def write_unconfirmed(problem: Problem, out: Shelf) -> None:
    """After Ctrl-C, when nothing more may run."""
    spec, seen = problem.adopted[-1]
    spec, is_mlir = problem.with_expectation(spec), spec.data["framework"] == "mlir"
    # A module's text is brought to the spec's shapes when that is read, so until then it has no script.
    _, contents = _sources(problem.experiment.lab, spec if is_mlir else problem.experiment.finished(spec))
    if is_mlir:
        del contents["repro.py"]
    out.keep_interrupted(contents | {"minimal.log": seen.log})


def _sources(lab: Lab, spec: Spec) -> tuple[Spec, dict[str, str | Path]]:
    """A spec that finds its files in its new folder, and those files with its script."""
    case = bind(spec)
    script = scripts.handed_over(lab, case)
    keys: list[Key] = [("inputs", i.name, "values", "file", "path") for i in case.inputs if i.fill == "file"]
    keys += [("op", "weights")] * bool(case.weights)
    attached = dict(script.attachments)
    names = {path: name for name, path in attached.items()}
    moved: dict[Key, Any] = {("version",): 1}
    for key in keys:  # a script that sees shapes only has not attached its values
        path = case.folder / spec.get(*key)
        moved[key] = names.get(path, f"{key[1]}{path.suffix}")
        attached[moved[key]] = path
    if any(case.file_beside(word) for word in case.command):
        moved["target", "command"] = [str(case.file_beside(word) or word) for word in case.command]
    spec = spec.edit(moved)
    return spec, {"spec.yaml": files.dump(spec.data), "repro.py": script.text, **attached}


def _on_users_data(original: Spec, result: Spec) -> list[str]:
    """A result is made to be shared, so it says if it holds values from the user's files or model."""
    given, case = bind(original.with_open_sizes(1, rank=4)), bind(result)
    had_data = given.weights or given.loads_weights or any(item.fill == "file" for item in given.inputs)
    stored = [item.name for item in case.inputs if item.fill in ("file", "literal")] + ["op"] * bool(
        case.weights
    )
    if not (had_data and stored):
        return []
    return [f"The values of {', '.join(stored)} come from your weights or data; look before you share them."]
