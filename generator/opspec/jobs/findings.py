"""A result folder: the spec, its script, its MLIR, its log and a report."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from opspec.case.model import bind
from opspec.errors import OpspecError
from opspec.jobs import ir
from opspec.jobs.experiment import Experiment
from opspec.jobs.run import Result
from opspec.render import targets
from opspec.render.script import Script
from opspec.render.targets.command import file_beside
from opspec.report import markdown
from opspec.report.folder import Folder
from opspec.report.insight import Insight
from opspec.report.lit import command_files
from opspec.spec import files
from opspec.spec.model import Key, Spec
from opspec.verdict.failure import Failure, expectation
from opspec.verdict.judge import matches
from opspec.verdict.observation import Observation

FILES = ("spec.yaml", "repro.py", "repro_card.py", "minimal.mlir", "minimal.log", "report.md", "compile.sh")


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
    module_path: str | None = None  # where `isolate` found it
    new: bool = True  # false for the failure that a fuzzed spec already expects

    @property
    def exit_code(self) -> int:
        return 0 if self.confirmed else 3

    @property
    def inputs(self) -> dict[str, dict[str, Any]]:
        return {
            item.name: {"shape": list(item.shape), "dtype": item.dtype} for item in bind(self.spec).inputs
        }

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
            | {"module_path": self.module_path, "new": self.new, "out": str(self.out)}
        )


def write(
    experiment: Experiment,
    original: Spec,
    spec: Spec,
    seen: Observation,
    folder: Folder,
    trials: int,
    seconds: float,
    confirmed: bool,
    insight: Insight,
    notes: Sequence[str] = (),
) -> Finding:
    assert seen.failure
    spec = _with_expectation(experiment.finished(spec), seen.failure)
    case, notes = bind(spec), list(notes)
    contents = _sources(spec) | {"minimal.log": seen.log}
    with contextlib.suppress(OpspecError):
        ran = experiment.script(spec)
        if isinstance(ran, Script) and ran.python:
            contents |= {"repro_card.py": contents["repro.py"], "repro.py": ran.text}
    try:
        made = ir.make(experiment.lab, case)
        contents |= {"minimal.mlir": made.text} | command_files(case, made.text)
        notes += [made.note] if made.note else []
    except OpspecError as error:
        contents["minimal.mlir"] = f"// No StableHLO: {' '.join(str(error).split())}\n"
        notes.append(f"no MLIR: {error}")
    if not confirmed:
        notes.append("Not confirmed: the script did not fail again when run alone in a new process.")
    verdict = "reproduced" if confirmed else "inconclusive"
    result = Result(
        original.label, verdict, 0, seen.failure, seen.ran_on, seconds, "; ".join(notes), log=seen.log
    )
    finding = Finding(
        result, spec, experiment.elements(spec), trials, confirmed, folder.path, insight, tuple(notes)
    )
    toolchain = experiment.lab.toolchain
    versions = toolchain.versions_for(*targets.repro(case).packages, case.target) | {
        "python": toolchain.versions["python"]
    }
    contents["report.md"] = markdown.report(finding, original, str(contents["repro.py"]), versions)
    folder.write(contents)
    return finding


def write_unconfirmed(experiment: Experiment, spec: Spec, seen: Observation, folder: Folder) -> None:
    """After Ctrl-C, when nothing more may run."""
    assert seen.failure
    if spec.data["framework"] != "mlir":  # its text is brought to these shapes when the spec is read
        spec = experiment.finished(spec)
    spec = _with_expectation(spec, seen.failure)
    contents = _sources(spec) | {"minimal.log": seen.log, "report.md": markdown.INTERRUPTED}
    if spec.data["framework"] == "mlir":
        del contents["repro.py"]
    folder.write(contents)


def _with_expectation(spec: Spec, failure: Failure) -> Spec:
    """A spec that expects this failure."""
    expect = bind(spec).expect
    if spec.data.get("expect", "pass") != "pass" and matches(expect, failure):
        return spec
    return spec.edit({("expect",): expectation(failure)}) if expectation(failure) else spec


def _sources(spec: Spec) -> dict[str, str | Path]:
    """The script, the files that it reads, and a spec that finds them in its new folder."""
    case = bind(spec)
    script = targets.repro(case)
    flat = {path: name for name, path in script.files.items()}
    moved: dict[Key, Any] = {("version",): 1}
    if case.weights:
        moved["op", "weights"] = flat[case.folder / case.weights]
    for item in case.inputs:
        if item.fill == "file" and case.folder / item.values["path"] in flat:
            moved["inputs", item.name, "values", "file", "path"] = flat[case.folder / item.values["path"]]
        elif item.fill == "file":  # a command sees shapes only, so its script does not read the file
            moved["inputs", item.name, "values", "file", "path"] = str(case.folder / item.values["path"])
    if any(file_beside(case, word) for word in case.command):
        moved["target", "command"] = [str(file_beside(case, word) or word) for word in case.command]
    return {"spec.yaml": files.dump(spec.edit(moved).data), "repro.py": script.text, **script.attachments}
