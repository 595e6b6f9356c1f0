"""The lines of a script that turn a torch op into StableHLO."""

import re
from typing import TYPE_CHECKING

from opspec.backends.frameworks.base import Form
from opspec.core.failure import Failure
from opspec.core.observation import Obstacle
from opspec.core.source import call, literal
from opspec.core.stage import Stage
from opspec.core.verdict import Verdict

if TYPE_CHECKING:
    from opspec.backends.frameworks.torch import Torch

_NOT_ON_DEVICE = "the op must return tensors, on the device"
_NO_BUFFER = re.compile(r"HasValue\(\)|buffer is null|^SIGSEGV$")
_READS_VALUES = (
    "the op cannot be traced on shapes alone; it probably reads values, as .item(), .cpu() and"
    " the ops that torch_xla runs on the CPU do"
)


def write(torch: "Torch", form: Form) -> None:
    torch.start_xla("CPU")
    torch.define_tensors()
    moved = torch.move_to("torch_xla.device()") if form == "real" or torch.case.mesh else []
    lines = torch.run(f"results = tensors({call(torch.function, *torch.arguments)})")
    lines.append(f"assert results and all(t.is_xla for t in results), {literal(_NOT_ON_DEVICE)}")
    if not moved:
        lines.append("results = [t.clone() for t in results]  # or a returned input is left out")
        torch.script.excuses.append(_reads_values)
    lines += [*torch.shard_result("results"), "mlir = xm.get_stablehlo(results)"]
    if form == "real":
        lines.append("_, arguments = torch_xla._XLAC._get_tensors_xla_device_data_node(results)")
    torch.script.stage(Stage.TRACE, *moved, *lines)


def _reads_values(failure: Failure) -> Obstacle | None:
    reads = failure.stage is Stage.TRACE and _NO_BUFFER.search(failure.text or failure.signature)
    return Obstacle(Verdict.INCONCLUSIVE, _READS_VALUES) if reads else None
