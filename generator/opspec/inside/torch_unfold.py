"""Runs a torch script's op on the CPU, and gives its listing."""

from typing import Any

import torch
from torch.utils._pytree import tree_leaves

from .record.torch_calls import Recorder, uncompiled
from .record.torch_inputs import Values


def unfold(
    variables: dict[str, Any], function: str, arguments: list[str], paths: list[str], grad: bool, folder: str
) -> str | None:
    """`paths` are those of the spec's `module_path`."""
    recorder = Recorder(Values(folder), script=variables["__file__"])
    if isinstance(op := variables["op"], torch.nn.Module):
        for module, path in zip(op if len(paths) > 1 else [op], paths or [""], strict=True):
            recorder.names.learn(module, path)
        if len(paths) > 1:
            recorder.names.skip(op)
    given = [variables[name] for name in arguments]
    for position, (name, value) in enumerate(zip(arguments, given, strict=True)):
        if isinstance(value, torch.Tensor):
            if grad and (value.is_floating_point() or value.is_complex()):
                given[position] = value = value.requires_grad_().clone()  # a leaf cannot be written to
            recorder.names.tensors[value] = name
            recorder.number_of(value)
    try:
        with torch.set_grad_enabled(grad), uncompiled(), recorder:
            result = variables[function](*given)
    except Exception as error:
        listing = recorder.finish_after(error)
        return listing.to_json() if listing else None
    return recorder.finish([leaf for leaf in tree_leaves(result) if torch.is_tensor(leaf)]).to_json()
