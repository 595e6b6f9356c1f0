"""Takes a case to the plugin where there is no card: traces it, and writes the mock's script around it."""

import contextlib
import math
from dataclasses import replace
from pathlib import Path

from opspec.backends import locations, scripts
from opspec.backends.export import Exported, export
from opspec.backends.tt import boards, mock, wormhole
from opspec.backends.tt.site import NO_PLUGIN, Site, site
from opspec.core.case import Case
from opspec.core.errors import Unavailable
from opspec.core.observation import Observation, Obstacle
from opspec.core.script import Script
from opspec.core.stage import Stage
from opspec.core.ttir import is_ttir
from opspec.core.verdict import Verdict
from opspec.inside import tt_module
from opspec.trial.lab import Lab
from opspec.trial.observe import observe


def stand_in(lab: Lab, case: Case, where: Site, until: Stage | None = None) -> Script | Observation:
    mode = "compile-only" if until is Stage.COMPILE else where.mode
    if refusal := _too_few_chips(case, math.prod(case.mesh.values()), mode):
        return refusal
    _open_board(lab, case, where)
    modules, notes = [], []
    for inputs in case.calls or [case.inputs]:
        one = replace(case, inputs=inputs, calls=())
        if isinstance(exported := export(lab, one), Observation):
            return replace(exported, ran_on=f"tt:{mode}")
        if (module := _for_plugin(lab, one, where, exported)) not in modules:
            modules.append(module)
        notes.append(exported.note)
    if refusal := _too_few_chips(case, modules[0].chips, mode):
        return refusal
    if modules[0].chips > 1 and mode == "mock":
        mode = "compile-only"
        notes.append("without cards a mesh is only compiled")
    if case.torch_options:
        notes.append("torch_options were not applied, since torch.compile runs only with a card")
    script = mock.opening(case, where.python)
    script.ran_on, script.aside = f"tt:{mode}", "; ".join(filter(None, dict.fromkeys(notes)))
    mock.finish(script, modules, run=mode == "mock")
    return scripts.pinned(lab, script)


def warm(lab: Lab, case: Case) -> None:
    """Starts the plugin and the framework side by side. If one is missing, the first trial says so."""
    with contextlib.suppress(Unavailable):
        if not is_ttir(case.mlir) and (where := site(lab, case)).mode != "card":
            _open_board(lab, case, where)
            if not case.mlir:
                lab.warm(scripts.export_only(case))


def _open_board(lab: Lab, case: Case, where: Site) -> None:
    """In the background, while the framework traces."""
    if boards.of(case).is_wormhole and where.is_here and not where.is_makers:
        wormhole.fetch()
    lab.warm(mock.opening(case, where.python))


def _too_few_chips(case: Case, needed: int, mode: str) -> Observation | None:
    if needed <= (chips := boards.of(case).chips):
        return None
    enough = " or ".join(name for name, board in boards.BOARDS.items() if board.chips >= needed)
    cure = f"set compile.board to {enough}" if enough else "no mock has so many"
    reason = f"the mesh spans {needed} chips, and the mock {case.board or boards.DEFAULT} has {chips}; {cure}"
    return Observation(f"tt:{mode}", obstacle=Obstacle(Verdict.INCONCLUSIVE, reason))


def _for_plugin(lab: Lab, case: Case, where: Site, exported: Exported) -> mock.Module:
    """In the plugin's own jaxlib, which must be able to parse the text."""
    found = lab.jaxlib(str(where.python) if where.is_here else None).value(
        tt_module.for_plugin,
        text=exported.mlir,
        roles=exported.roles,
        mesh=dict(case.mesh),
        shardings={item.name: item.sharding for item in case.inputs if item.sharding},
        output_sharding=case.output_sharding,
        location=locations.location(case.origin),
    )
    return mock.Module(**found)


def stages(lab: Lab, case: Case, through_ttnn: bool = False) -> tuple[dict[str, str], Observation]:
    """The IR of each stage that the plugin reaches, in order, and how the compile ended."""
    if not (where := site(lab, case)).is_here:
        raise Unavailable(NO_PLUGIN)
    with lab.temporary_folder() as folder:
        # The optimiser, which takes most of a minute, runs after TTIR is written.
        options = {k: v for k, v in case.options.items() if through_ttnn or k != "optimization_level"}
        options = options | {"export_path": folder, "export_model_name": ""}
        # A card has its own board, so a spec for one need not name it.
        board = case.board or boards.smallest_for(math.prod(case.mesh.values()))
        script = stand_in(lab, replace(case, options=options, board=board, calls=()), where, Stage.COMPILE)
        if isinstance(script, Observation):
            return {}, script
        seen = observe(script, lab.trial(script, "", max(case.timeout, 120), local=True))
        files = sorted(Path(folder).glob("irs/*.mlir"), key=lambda path: path.stat().st_mtime_ns)
        return {path.stem.rpartition("_")[0]: path.read_text() for path in files}, seen
