"""Targets: how each compiles and runs an op. A new target is one module and one entry here."""

from dataclasses import replace
from pathlib import Path

from opspec.case.model import Case
from opspec.render.frameworks import FRAMEWORKS, Framework, Jax
from opspec.render.script import Script
from opspec.render.targets.base import Target
from opspec.render.targets.command import Command
from opspec.render.targets.eager import Eager
from opspec.render.targets.inductor import Inductor
from opspec.render.targets.iree import Iree
from opspec.render.targets.torq import Torq
from opspec.render.targets.tt import Tenstorrent
from opspec.render.targets.xla import Xla, platform_of

TARGETS: dict[str, Target] = {
    "xla": Xla(),
    "tt": Tenstorrent(),
    "inductor": Inductor(),
    "eager": Eager(),
    "iree": Iree(),
    "torq": Torq(),
    "command": Command(),
}


def _begin(case: Case, home: Path | None = None) -> Framework:
    return FRAMEWORKS[case.framework](Script(case, home, env=dict(case.env)))


def repro(case: Case, home: Path | None = None) -> Script:
    """The script that users get, and that every trial runs."""
    framework = _begin(case, home)
    TARGETS[case.target].write(framework)
    if case.returns_tuple and case.target != "command":
        return replace(framework.script.ending_at("compile"), ran_on=f"{case.target}:compile-only")
    return framework.script


def reference_only(case: Case, abstract: bool = False) -> Script:
    """Asks the framework whether the case is valid, on the CPU or on shapes alone."""
    framework = _begin(case)
    framework.build("abstract" if abstract else "real")
    if abstract:
        framework.trace()
    else:
        framework.reference()
    return framework.script


def export_only(case: Case) -> Script:
    """Leaves the case's StableHLO in `mlir`, without allocating its tensors."""
    framework = _begin(case)
    framework.build("placeholder")
    framework.export("placeholder")
    return framework.script


def compile_only(case: Case) -> Script:
    """For XLA's dumps. jax compiles from shapes alone; torch_xla has to run."""
    if case.framework == "torch":
        return repro(case)
    framework = _begin(
        replace(case, inputs=tuple(replace(item, layout="contiguous") for item in case.inputs))
    )
    assert isinstance(framework, Jax)
    framework.use_platform(platform := platform_of(case))
    framework.build("placeholder" if platform == "cpu" else "real")
    framework.compile_and_run(platform, dict(case.options))
    return framework.script.ending_at("compile")
