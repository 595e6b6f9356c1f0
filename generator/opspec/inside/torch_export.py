"""Takes the StableHLO of a torch script."""

from typing import Any

import torch


def inline_scalars(variables: dict[str, Any], on: bool) -> None:
    """tt-xla makes every scalar a constant, where stock torch_xla makes most of them arguments."""
    import torch_xla

    torch_xla._XLAC._set_xla_all_numbers_special_scalars(on)


def exported(variables: dict[str, Any], names: list[str]) -> dict[str, Any]:
    """The StableHLO, and the name and role of its arguments, which stand in graph order."""
    import torch_xla

    named = [(name, "input", variables[name]) for name in names]
    if isinstance(op := variables["op"], torch.nn.Module):
        named += [(name, "parameter", tensor) for name, tensor in op.named_parameters()]
        named += [(name, "constant", tensor) for name, tensor in op.named_buffers()]
    context = torch_xla._XLAC.lowering.LoweringContext()
    context.build(variables["results"])
    roles = [(context.tensor_parameter_id(tensor), name, role) for name, role, tensor in named]
    return {"mlir": variables["mlir"], "roles": [role for role in roles if role[0] >= 0]}
