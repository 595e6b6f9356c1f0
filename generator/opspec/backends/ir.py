"""minimal.mlir: the IR of a case, from the real compilers."""

import re
from typing import NamedTuple

from opspec.backends.export import export
from opspec.backends.registry import all_targets, target_of
from opspec.backends.target import Target
from opspec.core.case import Case
from opspec.core.errors import OpspecError, Unavailable, suggest
from opspec.core.observation import Observation
from opspec.core.stage import Stage
from opspec.core.ttir import is_ttir
from opspec.core.verdict import Verdict
from opspec.trial.lab import Lab
from opspec.trial.observe import NOT_REACHED

VERSIONS = re.compile(r"([\w-]+) (\d[\w.+]*\w)")


class Ir(NamedTuple):
    text: str
    note: str = ""  # why it is not what was asked for
    stands_in: bool = False  # for a stage whose toolchain is missing


def maker_of(stage: str) -> Target | None:
    """The target that gives this stage of IR. StableHLO needs none."""
    if stage == "stablehlo":
        return None
    makers = {name: target for target in all_targets() for name in target.ir_stages}
    if stage not in makers:
        raise OpspecError(f"unknown stage {stage!r}; {suggest(stage, ['stablehlo', *makers])}")
    return makers[stage]


def make(lab: Lab, case: Case, stage: str | None = None) -> Ir:
    stage = stage or target_of(case).default_ir_stage
    if case.mlir and is_ttir(case.mlir):
        note = "" if stage in ("ttir", "stablehlo") else f"TTIR: the plugin cannot take it to {stage}"
        return Ir(f"// TTIR, as the spec gives it\n{case.mlir.strip()}\n", note)
    front = "torch_xla" if case.framework == "torch" else "jax"
    exported = export(lab, case)
    if isinstance(exported, Observation):
        return _none(lab, front, exported)
    traced = f" ({exported.note})" if exported.note else ""
    stablehlo = f"// StableHLO, from {_versions(lab, front)}{traced}"
    if not (target := maker_of(stage)):
        return Ir(f"{stablehlo}\n{exported.mlir.strip()}\n")
    title = target.ir_stages[stage]
    try:
        text, seen = target.ir(lab, case, stage)
    except Unavailable as error:
        return Ir(f"{stablehlo}\n{exported.mlir.strip()}\n", f"StableHLO, not {title}: {error}", True)
    maker = _listed(target.versions(lab)) or _versions(lab, front)
    if text:
        return Ir(f"// {title}, from {maker}{traced}\n{text.strip()}\n")
    if seen.failure and seen.failure.stage is Stage.BUILD:
        raise Unavailable(f"{maker} does not start: {seen.failure.headline}")
    why = f"{maker} fails on it before {title} exists" if seen.finding else f"there is no {title} of it"
    why += f" ({seen.obstacle.reason})" if seen.obstacle and not seen.failure else ""
    return Ir(f"{stablehlo}: {why}\n{exported.mlir.strip()}\n", f"StableHLO: {why}")


def _none(lab: Lab, front: str, seen: Observation) -> Ir:
    assert seen.failure
    if seen.obstacle and seen.obstacle.verdict is Verdict.UNAVAILABLE:
        raise Unavailable(seen.obstacle.reason)
    if seen.obstacle and seen.failure.stage is Stage.BUILD:
        raise OpspecError(seen.obstacle.reason)
    why = f"{_versions(lab, front)} fails before any IR exists"
    detail = seen.obstacle.reason.removeprefix(f"{NOT_REACHED}: ") if seen.obstacle else seen.failure.headline
    return Ir(f"// No StableHLO: {why}\n// {seen.failure.signature}\n", f"no MLIR: {why} ({detail})")


def _versions(lab: Lab, module: str) -> str:
    return _listed(lab.toolchain.versions_for(module)) or module


def _listed(versions: dict[str, str]) -> str:
    return ", ".join(f"{name} {version}" for name, version in versions.items())
