"""Finds the best Tenstorrent that this machine has, and works with its plugin where there is no card."""

import os
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from opspec.backends.export import export
from opspec.backends.tt import mock
from opspec.core.case import Case
from opspec.core.errors import OpspecError, Unavailable, suggest
from opspec.core.observation import Observation, Obstacle
from opspec.core.script import Script
from opspec.core.stage import Stage
from opspec.core.verdict import Verdict
from opspec.inside import stablehlo
from opspec.trial.lab import Lab
from opspec.trial.observe import observe
from opspec.trial.toolchain import cache_folder, installed

CARDS = Path("/dev/tenstorrent")
NO_PLUGIN = (
    "there is no Tenstorrent plugin; run `opspec setup tt`, or name tt-xla's interpreter with --python"
)


class Site(NamedTuple):
    mode: str
    python: Path  # the one that has the plugin


def site(lab: Lab, case: Case) -> Site:
    toolchain = lab.toolchain
    makers = lab.finds("pjrt_plugin_tt")
    own = makers or "jax-tt-plugin" in toolchain.versions
    if not own and not installed("tt"):
        raise Unavailable(NO_PLUGIN)
    # Only the makers' package brings torch.compile's backend "tt".
    has_card = (makers or (own and case.framework != "torch")) and any(CARDS.glob("[0-9]*"))
    wanted = (os.environ.get("OPSPEC_TT_DEVICE") or case.device or "").lower()
    if wanted and wanted not in mock.MODES:
        raise OpspecError(f"OPSPEC_TT_DEVICE: unknown device {wanted!r}; {suggest(wanted, mock.MODES)}")
    if wanted == "card" and not has_card and not lab.settings.cluster:
        raise Unavailable(
            f"a card needs {CARDS} and tt-xla's own install; name its interpreter with --python"
        )
    if "TT_COMPILE_ONLY_SYSTEM_DESC" in (os.environ | dict(case.env)):
        wanted = "compile-only"  # the plugin then returns zeros, card or not
    python = Path(lab.python) if own else cache_folder("tt") / "bin" / "python"
    return Site(wanted or ("card" if has_card else "mock"), python)


def stand_in(lab: Lab, case: Case, where: Site, until: Stage | None = None) -> Script | Observation:
    mode = "compile-only" if until is Stage.COMPILE else where.mode
    if case.mesh:
        return Observation(
            f"tt:{mode}", obstacle=Obstacle(Verdict.INCONCLUSIVE, "a mesh needs cards; the mock has one chip")
        )
    exported = export(lab, case)
    if isinstance(exported, Observation):
        return replace(exported, ran_on=f"tt:{mode}")
    marked = lab.jaxlib(str(where.python)).value(
        stablehlo.mark_arguments, text=exported.mlir, roles=exported.roles
    )
    script = mock.stand_in(case, marked["mlir"], marked["arguments"], mode, where.python)
    script.aside = "; ".join(filter(None, [exported.note, script.aside]))
    return script


def stages(lab: Lab, case: Case, through_ttnn: bool = False) -> tuple[dict[str, str], Observation]:
    """The IR of each stage that the plugin reaches, in order, and how the compile ended."""
    with tempfile.TemporaryDirectory(prefix="opspec-") as folder:
        # The optimiser, which takes most of a minute, runs after TTIR is written.
        options = {k: v for k, v in case.options.items() if through_ttnn or k != "optimization_level"}
        options = options | {"export_path": folder, "export_model_name": ""}
        script = stand_in(lab, replace(case, options=options), site(lab, case), until=Stage.COMPILE)
        if isinstance(script, Observation):
            return {}, script
        seen = observe(script, lab.trial(script, "", max(case.timeout, 120), local=True))
        files = sorted(Path(folder).glob("irs/*.mlir"), key=lambda path: path.stat().st_mtime_ns)
        return {path.stem.rpartition("_")[0]: path.read_text() for path in files}, seen
