"""What a torch call does besides giving its result."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch

# These hand values to Python.
READERS = {
    "item",
    "tolist",
    "__bool__",
    "__int__",
    "__float__",
    "__index__",
    "equal",
    "allclose",
    "is_nonzero",
}
EXPORTERS = {"numpy", "__array__", "__repr__", "__format__", "__contains__", "__dlpack__", "__reduce_ex__"}
# Whether these work, or the shape that they give, depends on more than the range of their input's values.
_VALUE_BOUND = {
    "nonzero", "argwhere", "masked_select", "masked_scatter", "masked_scatter_", "unique", "bincount",
    "unique_consecutive", "embedding_bag", "ctc_loss", "cholesky", "linalg_cholesky", "_pack_padded_sequence",
}  # fmt: skip
_IN_PLACE_SIGNS = ("add", "sub", "mul", "div", "truediv", "floordiv", "mod", "pow", "and", "or", "xor")
_WRITERS = {"__setitem__", "__ilshift__", "__irshift__", *(f"__i{sign}__" for sign in _IN_PLACE_SIGNS)}
_CONVERTERS = {"to", "type", "type_as", "float", "half", "bfloat16", "double", "view", "copy_"}
# Autocast has no rule for these, but for the ops that they are made of.
_MADE_OF_CAST_OPS = {"einsum", "tensordot", "multi_head_attention_forward", "cross_entropy", "__matmul__"}


def tensors_in(value: Any) -> list[Any]:
    if isinstance(value, torch.Tensor):
        return [value]
    if isinstance(value, (list, tuple, dict)):
        items = value.values() if isinstance(value, dict) else value
        return [tensor for item in items for tensor in tensors_in(item)]
    return tensors_in((value.start, value.stop)) if isinstance(value, slice) else []


def written_by(name: str, args: Sequence[Any], kwargs: dict[str, Any]) -> list[Any]:
    """The tensors that the call writes into, as far as its name and keywords say."""
    in_place = name in _WRITERS or (name.endswith("_") and not name.endswith("__")) or kwargs.get("inplace")
    return tensors_in([args[:1] if in_place else (), kwargs.get("out")])


def depends_on_values(name: str, args: Sequence[Any], kwargs: dict[str, Any]) -> bool:
    if name in ("__getitem__", "getitem"):
        return any(index.dtype == torch.bool for index in tensors_in(args[1:]))
    if name == "repeat_interleave":
        return bool(tensors_in([args[1:], kwargs]))
    if name in ("where", "one_hot"):
        return len(args) + len(kwargs) == 1
    return name in READERS or name in EXPORTERS or name in _VALUE_BOUND


def autocast_dtype(name: str, taken: list[Any], result: Any, kwargs: dict[str, Any]) -> Any:
    """For a call under autocast: the dtype that its float tensors were cast to, if they were."""
    given = [tensor.dtype for tensor in tensors_in(result) if tensor.is_floating_point()]
    dtypes = {tensor.dtype for tensor in taken if is_castable(tensor)}
    if not given or not dtypes or name in _CONVERTERS or kwargs.get("dtype"):
        return None
    op, key = f"aten::{name}", "AutocastCUDA" if taken[0].is_cuda else "AutocastCPU"
    has_rule = torch._C._dispatch_has_kernel(op) and torch._C._dispatch_has_kernel_for_dispatch_key(op, key)
    was_cast = has_rule or name in _MADE_OF_CAST_OPS or given[0] not in dtypes
    return given[0] if was_cast and given[0] != torch.float64 else None


def is_castable(tensor: Any) -> bool:
    return tensor.dtype in (torch.float32, torch.float16, torch.bfloat16)
