"""The scripts of a case. Rendering runs none of the spec's code."""

from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from opspec.backends.frameworks import Torch, begin
from opspec.backends.registry import target_of
from opspec.core.case import Case
from opspec.core.hooks import Hook
from opspec.core.script import Script
from opspec.core.stage import Stage
from opspec.trial.lab import Lab
from opspec.trial.remote import Answer

R = TypeVar("R")


def repro(case: Case, home: Path | None = None) -> Script:
    """The script that a trial runs."""
    framework = begin(case, home)
    target_of(case).write(framework)
    if isinstance(framework, Torch):
        framework.watch(target_of(case).uses_torch_compile(case))
    if framework.script.reaches(Stage.COMPARE) and not case.returns_tuple:
        framework.watch_comparison()
    if case.returns_tuple and framework.script.reaches(Stage.RUN):
        untested = "a module that returns a tuple is not run, so set op.flatten_tuples"
        script = framework.script.ending_at(Stage.COMPILE)
        return replace(script, ran_on=f"{case.target}:compile-only", untested=untested)
    return framework.script


def handed_over(lab: Lab, case: Case, home: Path | None = None) -> Script:
    """The script that users get, and that confirms a result."""
    return repro(case, home)


def reference_only(case: Case, abstract: bool = False) -> Script:
    """Asks the framework whether the case is valid, on the CPU or on shapes alone."""
    framework = begin(case)
    framework.build("abstract" if abstract else "real")
    if abstract:
        framework.trace()
    else:
        framework.reference()
    return framework.script


def export_only(case: Case) -> Script:
    """Leaves the case's StableHLO in `mlir`, without allocating its tensors."""
    framework = begin(case)
    framework.build("placeholder")
    framework.export("placeholder")
    return framework.script


def query(lab: Lab, script: Script, question: Hook[R]) -> Answer[R]:
    """Runs a script that stays off the target; where it can, on the server that the case's trials warm."""
    beside = repro(script.case)
    if beside.device:
        beside = export_only(script.case) if target_of(script.case).has_stand_in else script
    return lab.query(script, question, beside)
