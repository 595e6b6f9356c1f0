"""Takes a spec apart, as finely as it can be done."""

from collections.abc import Iterator
from pathlib import Path

from opspec.backends.export import Exported, export
from opspec.core.case import bind
from opspec.core.spec import REMOVE, Spec
from opspec.experiment import mlir_input
from opspec.experiment.experiment import Experiment
from opspec.experiment.unfold import unfold
from opspec.reduce.parts.base import Parts
from opspec.reduce.parts.mlir import MlirParts
from opspec.reduce.parts.python import PythonParts
from opspec.reduce.size import count_ops

_PYTHON_ONLY = ("inputs", "grad", "train", "mesh", "output_sharding", "dims", "where", "imports", "calls")


def as_written(experiment: Experiment, spec: Spec, folder: Path, keeps_draws: bool) -> Parts | None:
    """A call of a module or a helper is one step."""
    if "reference" in spec.data:  # it says what the whole should give, and nothing of a part
        return None
    if spec.data["framework"] == "mlir":
        return MlirParts(experiment.lab, experiment.finished(spec))
    return PythonParts.of(experiment, spec, folder, keeps_draws)


def unfolded(experiment: Experiment, spec: Spec, folder: Path) -> Parts | None:
    """Modules, helpers and loops are replaced by the ops that they ran."""
    if "reference" in spec.data or spec.data["framework"] == "mlir":
        return None
    if flat := unfold(experiment.lab, experiment.finished(spec), folder):
        return as_written(experiment, flat, folder, keeps_draws=False)
    if spec.data["framework"] == "jax" and isinstance(
        exported := export(experiment.lab, bind(spec)), Exported
    ):
        keys = {("framework",): "mlir", ("op",): {"mlir": exported.mlir}}
        module = spec.edit(keys).edit({(key,): REMOVE for key in _PYTHON_ONLY})
        return MlirParts(experiment.lab, mlir_input.resolve(experiment.lab, module))
    return None


def coarse_to_fine(experiment: Experiment, spec: Spec, folder: Path, keeps_draws: bool) -> Iterator[Parts]:
    """Each way to take it apart that gives more than the spec itself."""
    opaque, ops = count_ops(bind(spec))
    if ops > 1 and (parts := as_written(experiment, spec, folder, keeps_draws)):
        yield parts
    if opaque and (parts := unfolded(experiment, spec, folder)):
        yield parts


def finest(experiment: Experiment, spec: Spec, folder: Path) -> Parts | None:
    opaque, _ = count_ops(bind(spec))
    inside = unfolded(experiment, spec, folder) if opaque else None
    return inside or as_written(experiment, spec, folder, keeps_draws=False)
