"""A result folder: the spec, its script, its MLIR, its log and a report."""

import contextlib
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol

from opspec.backends import ir, scripts
from opspec.backends.lit import command_files
from opspec.backends.registry import target_of
from opspec.core.case import bind
from opspec.core.errors import OpspecError
from opspec.core.failure import Failure, expectation
from opspec.core.judge import matches
from opspec.core.observation import Observation
from opspec.core.script import Script
from opspec.core.spec import Key, Spec
from opspec.core.verdict import Verdict
from opspec.experiment.experiment import Experiment
from opspec.jobs.run import Result
from opspec.reduce.insight import Insight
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
    module_path: str | None = None  # where `isolate` found it
    new: bool = True  # false for the failure that a fuzzed spec already expects
    original: Spec | None = field(default=None, repr=False)  # what it was reduced from
    files: Contents = field(default_factory=dict, repr=False)  # all of its folder but the report
    versions: dict[str, str] = field(default_factory=dict, repr=False)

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


class Shelf(Protocol):
    """Where a job puts its result. `report/` makes it a folder."""

    path: Path

    def opened(self, spec: Spec) -> AbstractContextManager[None]:
        """Held while the job works on this spec. It refuses before the work starts, if it must."""

    def keep(self, finding: Finding) -> None: ...

    def keep_interrupted(self, files: Contents) -> None:
        """The best case so far, which is not confirmed."""


def write(
    experiment: Experiment,
    original: Spec,
    spec: Spec,
    seen: Observation,
    folder: Shelf,
    trials: int,
    seconds: float,
    confirmed: bool,
    insight: Insight,
    notes: Sequence[str] = (),
) -> Finding:
    assert seen.failure
    spec = _with_expectation(experiment.finished(spec), seen.failure)
    case, notes = bind(spec), list(notes)
    contents = _sources(experiment.lab, spec) | {"minimal.log": seen.log}
    with contextlib.suppress(OpspecError):
        ran = experiment.script(spec, alone=True)
        if isinstance(ran, Script) and ran.text != contents["repro.py"]:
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
    verdict = Verdict.REPRODUCED if confirmed else Verdict.INCONCLUSIVE
    result = Result(
        original.label,
        verdict,
        0,
        seen.failure,
        seen.ran_on,
        seconds,
        "; ".join(notes),
        log=seen.log,
        untested=seen.untested,
    )
    finding = Finding(
        result, spec, experiment.elements(spec), trials, confirmed, folder.path, insight, tuple(notes)
    )
    toolchain = experiment.lab.toolchain
    versions = (
        toolchain.versions_for(*scripts.repro(case).packages)
        | target_of(case).versions(experiment.lab)
        | {"python": toolchain.versions["python"]}
    )
    finding = replace(finding, original=original, files=contents, versions=versions)
    folder.keep(finding)
    return finding


def write_unconfirmed(experiment: Experiment, spec: Spec, seen: Observation, folder: Shelf) -> None:
    """After Ctrl-C, when nothing more may run."""
    assert seen.failure
    if spec.data["framework"] != "mlir":  # its text is brought to these shapes when the spec is read
        spec = experiment.finished(spec)
    spec = _with_expectation(spec, seen.failure)
    contents = _sources(experiment.lab, spec) | {"minimal.log": seen.log}
    if spec.data["framework"] == "mlir":
        del contents["repro.py"]
    folder.keep_interrupted(contents)


def _with_expectation(spec: Spec, failure: Failure) -> Spec:
    """A spec that expects this failure."""
    expect = bind(spec).expect
    if spec.data.get("expect", "pass") != "pass" and matches(expect, failure):
        return spec
    return spec.edit({("expect",): expectation(failure)}) if expectation(failure) else spec


def _sources(lab: Lab, spec: Spec) -> dict[str, str | Path]:
    """The script, the files that it reads, and a spec that finds them in its new folder."""
    case = bind(spec)
    script = scripts.handed_over(lab, case)
    flat = {path: name for name, path in script.files.items()}
    moved: dict[Key, Any] = {("version",): 1}
    if case.weights:
        moved["op", "weights"] = flat[case.folder / case.weights]
    for item in case.inputs:
        if item.fill == "file" and case.folder / item.values["path"] in flat:
            moved["inputs", item.name, "values", "file", "path"] = flat[case.folder / item.values["path"]]
        elif item.fill == "file":  # a command sees shapes only, so its script does not read the file
            moved["inputs", item.name, "values", "file", "path"] = str(case.folder / item.values["path"])
    if any(case.file_beside(word) for word in case.command):
        moved["target", "command"] = [str(case.file_beside(word) or word) for word in case.command]
    return {"spec.yaml": files.dump(spec.edit(moved).data), "repro.py": script.text, **script.attachments}
