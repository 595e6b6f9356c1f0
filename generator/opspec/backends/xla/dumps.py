"""XLA's own dumps of a case."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from opspec.backends import scripts
from opspec.backends.frameworks import Jax, begin
from opspec.backends.xla.platform import platform_of
from opspec.core.case import Case
from opspec.core.hooks import Hooks
from opspec.core.observation import Observation
from opspec.core.script import Script
from opspec.core.stage import Stage
from opspec.inside import stablehlo
from opspec.trial.lab import Lab
from opspec.trial.observe import observe

_PASS = re.compile(r"\.(\d{4})\.(?P<pipeline>.+?)\.after_(?P<after>.+)\.before_(?P<before>.+)\.txt")


class Step(NamedTuple):
    pipeline: str
    after: str
    before: str


def dump(lab: Lab, case: Case, folder: Path, options: Mapping[str, Any]) -> tuple[list[Path], Observation]:
    """Compiles the case, and gives the files of its own module in order."""
    if case.target != "xla":
        case = replace(case, target="xla", options={}, device=None, mode="lazy", torch_options={})
    script = _compile_only(replace(case, options={**case.options, **options, "xla_dump_to": str(folder)}))
    seen = observe(
        script, lab.trial(replace(script, hooks=Hooks()), str(folder), max(case.timeout, 300), local=True)
    )
    modules: dict[str, list[Path]] = {}
    for path in sorted(folder.glob("module_*")):
        modules.setdefault(path.name.partition(".")[0], []).append(path)
    # torch_xla compiles small modules of its own too, to move and gather data.
    own = [files for files in modules.values() if "ReplicateShardedData" not in files[0].name]
    return max(own, key=lambda files: max(path.stat().st_size for path in files), default=[]), seen


def steps(files: list[Path]) -> list[Step]:
    return [Step(**found.groupdict()) for path in files if (found := _PASS.search(path.name))]


def stage(lab: Lab, case: Case, name: str) -> tuple[str | None, Observation]:
    # Source locations would put this machine's paths into the text.
    options: dict[str, Any] = {"xla_dump_disable_metadata": True}
    if name == "spmd":
        options["xla_dump_hlo_pass_re"] = "spmd-partitioning"
        if case.framework != "torch" and tuple(
            map(int, re.findall(r"\d+", lab.toolchain.versions["jaxlib"])[:2])
        ) >= (0, 10):
            options["xla_enable_rgv3_materialization"] = False
    with lab.temporary_folder() as folder:
        files, seen = dump(lab, case, Path(folder), options)
        wanted = ".after_spmd-partitioning." if name == "spmd" else "after_optimizations.txt"
        if not (texts := [path.read_text() for path in files if wanted in path.name]):
            return None, seen
    return (lab.jaxlib().value(stablehlo.from_hlo, text=texts[-1]) if name == "spmd" else texts[-1]), seen


def _compile_only(case: Case) -> Script:
    """jax compiles from shapes alone; torch_xla has to run."""
    if case.framework == "torch":
        return scripts.repro(case)
    framework = begin(replace(case, inputs=tuple(replace(item, layout="contiguous") for item in case.inputs)))
    assert isinstance(framework, Jax)
    framework.use_platform(platform := platform_of(case))
    framework.build("placeholder" if platform == "cpu" else "real")
    framework.compile_and_run(platform, dict(case.options))
    return framework.script.ending_at(Stage.COMPILE)
