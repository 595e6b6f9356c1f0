"""XLA's own dumps of a case."""

import re
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from opspec.case.model import Case
from opspec.jobs.lab import Lab
from opspec.render import targets
from opspec.verdict.observation import Observation, observe

_PASS = re.compile(r"\.(\d{4})\.(?P<pipeline>.+?)\.after_(?P<after>.+)\.before_(?P<before>.+)\.txt")


class Step(NamedTuple):
    pipeline: str
    after: str
    before: str


def dump(lab: Lab, case: Case, folder: Path, options: Mapping[str, Any]) -> tuple[list[Path], Observation]:
    """Compiles the case, and gives the files of its own module in order."""
    if case.target != "xla":
        case = replace(case, target="xla", options={}, device=None, mode="lazy", torch_options={})
    script = targets.compile_only(
        replace(case, options={**case.options, **options, "xla_dump_to": str(folder)})
    )
    seen = observe(script, lab.trial(script, {}, str(folder), max(case.timeout, 300), local=True))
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
    with tempfile.TemporaryDirectory(prefix="opspec-") as folder:
        files, seen = dump(lab, case, Path(folder), options)
        wanted = ".after_spmd-partitioning." if name == "spmd" else "after_optimizations.txt"
        if not (texts := [path.read_text() for path in files if wanted in path.name]):
            return None, seen
    return (lab.value("stablehlo.from_hlo", text=texts[-1]) if name == "spmd" else texts[-1]), seen
