"""minimal.mlir: the IR of a case, from the real compilers."""

import re
from typing import NamedTuple

from opspec.case.model import Case
from opspec.errors import OpspecError, Unavailable
from opspec.jobs import tenstorrent, xla_dump
from opspec.jobs.export import export
from opspec.jobs.lab import Lab
from opspec.verdict.observation import NOT_REACHED, Observation

STAGES = {
    "stablehlo": "StableHLO",
    "spmd": "StableHLO after SPMD partitioning",
    "hlo": "Optimised HLO",
    "ttir": "TTIR",
    "ttnn": "TTNN",
}
VERSIONS = re.compile(r"([\w-]+) (\d[\w.+]*\w)")


class Ir(NamedTuple):
    text: str
    note: str = ""  # why it is not what was asked for
    stands_in: bool = False  # for a stage whose toolchain is missing


def default_stage(case: Case) -> str:
    return "ttir" if case.target == "tt" else "stablehlo"


def make(lab: Lab, case: Case, stage: str | None = None) -> Ir:
    stage = stage or default_stage(case)
    front = "torch_xla" if case.framework == "torch" else "jax"
    exported = export(lab, case)
    if isinstance(exported, Observation):
        return _none(lab, front, exported)
    stablehlo = f"// StableHLO, from {_versions(lab, front)}"
    if stage == "stablehlo":
        return Ir(f"{stablehlo}\n{exported.mlir.strip()}\n")
    if stage in ("spmd", "hlo"):
        text, seen = xla_dump.stage(lab, case, stage)
        maker = _versions(lab, front)
    else:
        try:
            stages, seen = tenstorrent.stages(lab, case, through_ttnn=stage == "ttnn")
        except Unavailable as error:
            return Ir(
                f"{stablehlo}\n{exported.mlir.strip()}\n", f"StableHLO, not {STAGES[stage]}: {error}", True
            )
        text, maker = stages.get(stage), _versions(lab, "tt")
    if text:
        return Ir(f"// {STAGES[stage]}, from {maker}\n{text.strip()}\n")
    if seen.failure and seen.failure.stage == "build":
        raise Unavailable(f"{maker} does not start: {seen.failure.headline}")
    why = (
        f"{maker} fails on it before {STAGES[stage]} exists"
        if seen.finding
        else f"there is no {STAGES[stage]} of it"
    )
    why += f" ({seen.obstacle.reason})" if seen.obstacle and not seen.failure else ""
    return Ir(f"{stablehlo}: {why}\n{exported.mlir.strip()}\n", f"StableHLO: {why}")


def _none(lab: Lab, front: str, seen: Observation) -> Ir:
    assert seen.failure
    if seen.obstacle and seen.obstacle.verdict == "unavailable":
        raise Unavailable(seen.obstacle.reason)
    if seen.obstacle and seen.failure.stage == "build":
        raise OpspecError(seen.obstacle.reason)
    why = f"{_versions(lab, front)} fails before any IR exists"
    detail = seen.obstacle.reason.removeprefix(f"{NOT_REACHED}: ") if seen.obstacle else seen.failure.headline
    return Ir(f"// No StableHLO: {why}\n// {seen.failure.signature}\n", f"no MLIR: {why} ({detail})")


def _versions(lab: Lab, part: str) -> str:
    return (
        ", ".join(f"{name} {version}" for name, version in lab.toolchain.versions_for(part).items()) or part
    )
