"""The scripts of a case. Rendering runs none of the spec's code."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from opspec.backends.frameworks import ALWAYS, Framework, Torch, begin
from opspec.backends.registry import target_of
from opspec.core import imports
from opspec.core.case import Case
from opspec.core.failure import Kind
from opspec.core.hooks import Hook
from opspec.core.script import Script
from opspec.core.stage import Stage
from opspec.trial.lab import Lab
from opspec.trial.remote import Answer

R = TypeVar("R")

# What a package needs at a version of its own, or does not declare at all.
_COMPANIONS = {"jax": ("jaxlib",), "torch": ("numpy",), "torch_xla": ("torch",), "flax": ("jax", "jaxlib")}


def repro(case: Case, home: Path | None = None) -> Script:
    """The script that a trial runs. It has every check, so that a crash which became wrong values shows."""
    kinds = {*ALWAYS}
    # Autograd decides by itself which gradients share memory, and a reference says nothing of the op's.
    if target_of(case).keeps_views and case.framework == "torch" and not (case.grad or case.reference):
        kinds.add(Kind.ALIASING)
    if case.expect.mismatch:
        expected = Kind(case.expect.mismatch)
        kinds = {expected} if expected is Kind.RAISES else kinds | {expected}
    framework = _written(case, home, kinds)
    framework.watch(target_of(case).uses_torch_compile(case))
    framework.script.finish()
    return framework.script


def handed_over(lab: Lab, case: Case, home: Path | None = None) -> Script:
    """The script that users get, and that confirms a result: pinned, with only the checks that it needs."""
    from opspec.backends.export import routed  # which renders scripts itself

    case, expect = routed(lab, case), case.expect
    if expect.mismatch:
        script = _written(case, home, {Kind(expect.mismatch)}).script
    elif expect.has_text or expect.signal or expect.timeout:
        script = _written(case, home, set()).script
    else:
        script = repro(case, home)
    return pinned(lab, script)


def pinned(lab: Lab, script: Script) -> Script:
    """With the versions that are here, so that `uv run` gets those and not the newest."""
    if script.requires is None:
        return script
    given = {name: version for name, _, version in (entry.partition("==") for entry in script.requires)}
    local = [name for name in script.packages if imports.is_local(name, script.case.folder)]
    imported = [name for name in script.packages if name not in local and name not in sys.stdlib_module_names]
    names = [*given, *imported, *(other for name in imported for other in _COMPANIONS.get(name, ()))]
    # A script with an interpreter of its own has named that one's versions.
    found = {} if script.python else lab.toolchain.versions_of(names)
    versions = given | {name: version.partition("+")[0] for name, version in found.items()}  # 2.9.0+cpu
    python = script.requires_python or lab.toolchain.versions["python"].rpartition(".")[0]
    requires = [f"{name}=={version}" if version else name for name, version in versions.items()]
    return replace(script, requires=requires, requires_python=python)


def _written(case: Case, home: Path | None, kinds: set[Kind]) -> Framework:
    framework = begin(case, home, set() if case.returns_tuple else kinds)
    target_of(case).write(framework)
    if case.returns_tuple and framework.script.reaches(Stage.RUN):
        untested = "a module that returns a tuple is not run, so set op.flatten_tuples"
        script = replace(framework.script, fragile=False).ending_at(Stage.COMPILE)
        ran_on, fragile = f"{case.target}:compile-only", framework.script.fragile
        framework.script = replace(script, ran_on=ran_on, untested=untested, fragile=fragile)
    return framework


def reference_only(case: Case, abstract: bool = False) -> Script:
    """Asks the framework whether the case is valid, on the CPU or on shapes alone."""
    framework = begin(case, kinds=())
    if isinstance(framework, Torch) and case.code_reads_mesh:
        framework.start_xla("CPU")
    framework.build("abstract" if abstract else "real")
    if case.expect.mismatch == Kind.RAISES:  # the reference is meant to refuse it, so a trial must tell
        one_number = "torch.zeros(())" if isinstance(framework, Torch) else "0"
        framework.script.stage(Stage.REFERENCE, f"expected = {one_number}")
    elif abstract:
        framework.trace()
    else:
        framework.script.stage(Stage.REFERENCE, *framework.reference_lines(framework.reference_function()))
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
