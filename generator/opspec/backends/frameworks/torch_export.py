"""The lines of a script that turn a torch op into StableHLO.

There are two routes. The plain one calls the op on torch_xla's tensors, in a few lines that anyone can read.
The tracer (inside/torch_tracer.py) also takes ops that read values, and those that torch_xla cannot lower.
"""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from opspec.backends.frameworks.base import Form
from opspec.core.case import Case
from opspec.core.code import new_tree
from opspec.core.source import call, literal
from opspec.core.stage import Stage

if TYPE_CHECKING:
    from opspec.backends.frameworks.torch import Torch

_NOT_ON_DEVICE = "the op must return tensors, on the device"
_TRACER = Path(__file__).parents[2] / "inside" / "torch_tracer.py"


def write(torch: "Torch", form: Form) -> None:
    """Sets `mlir` and `results`; if real, also `arguments`."""
    torch.start_xla("CPU")
    torch.define_tensors()
    lines = _with_own_tracer(torch) if torch.case.decomposes and form == "real" else _plain(torch, form)
    lines.append("mlir = xm.get_stablehlo(results)")
    if form == "real":
        lines.append("_, arguments = torch_xla._XLAC._get_tensors_xla_device_data_node(results)")
    torch.script.stage(Stage.TRACE, *lines)


def write_for_worker(torch: "Torch", compiling: bool) -> None:
    """After an abstract or a real build. The hook `torch_export.prepare` gives the script its `export`."""
    torch.start_xla("CPU")
    torch.script.setup.append("torch_xla.device()")
    traced = call(
        "export.trace",
        f"lambda: {call(torch.function, *torch.arguments)}",
        literal(tensor_names(torch.case)),
        compiling=literal(compiling),
        autograd=literal(_uses_autograd(torch)),
    )
    torch.script.stage(Stage.TRACE, *torch.run(f"results, mlir = {traced}"))


def tensor_names(case: Case) -> dict[str, str]:
    """For each input that is a tensor, the variable that holds it."""
    return {item.name: item.variable for item in case.inputs if not item.is_scalar}


def _plain(torch: "Torch", form: Form) -> list[str]:
    is_moved = form == "real" or torch.case.mesh or not (torch.case.tensors or torch.case.constructor)
    moved = torch.move_to("torch_xla.device()") if is_moved else []
    lines = torch.run(*torch.on_device(f"results = tensors({call(torch.function, *torch.arguments)})"))
    lines.append(f"assert results and all(t.is_xla for t in results), {literal(_NOT_ON_DEVICE)}")
    if not moved:
        lines.append("results = [t.clone() for t in results]  # or a returned input is left out")
    return [*moved, *lines, *torch.shard_result("results")]


def _with_own_tracer(torch: "Torch") -> list[str]:
    """A script stands alone, so it gets the tracer's text."""
    source = _TRACER.read_text(encoding="utf-8")
    torch.script.add("\n".join(source.splitlines()[new_tree(source).body[0].end_lineno :]))
    run = torch.run(f"results = tensors({call(torch.function, *torch.arguments)})")
    return [
        "op_tracer = Tracer()",
        *(f"op_tracer.add_argument({variable})" for variable in tensor_names(torch.case).values()),
        f"with op_tracer.tracing(autograd={_uses_autograd(torch)}):",
        *(f"    {line}" for line in run),
        "results = op_tracer.results(results)",
    ]


def _uses_autograd(torch: "Torch") -> bool:
    return torch.case.grad or bool(re.search(r"grad|backward|vjp|jvp|jacobian", torch.case.call or ""))
