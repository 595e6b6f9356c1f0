"""Torch tensors as the inputs of a listing."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any

import torch
from torch.utils.weak import WeakIdKeyDictionary

from . import values
from .listing import Input, Unwritable


def describe(tensor: Any, name: str) -> Input:
    """All but the values."""
    dtype = str(tensor.dtype).removeprefix("torch.")
    if dtype not in values.DTYPES or tensor.layout != torch.strided or tensor.is_nested:
        raise Unwritable(f"a {tensor.layout} tensor of {dtype}")
    entry: dict[str, Any] = {"shape": [example(size) for size in tensor.shape], "dtype": dtype}
    if layout := _layout(entry["shape"], [example(stride) for stride in tensor.stride()]):
        entry["layout"] = layout
    return Input(name, entry, is_weight=isinstance(tensor, torch.nn.Parameter))


def example(size: Any) -> int:
    """A size that torch.compile has made symbolic, as it is in this call. int() would fix it for good."""
    if isinstance(size, int):
        return size
    if size.node.hint is None:
        raise Unwritable("a size that depends on values")
    return int(size.node.hint)


def _layout(shape: list[int], strides: list[int]) -> str | list[int] | None:
    axes = list(range(len(shape)))
    long = [axis for axis in axes if shape[axis] > 1 and strides[axis]]
    by_stride = iter(sorted(long, key=lambda axis: -strides[axis]))
    order = [next(by_stride) if axis in long else axis for axis in axes]
    if order == axes:
        return "strided" if long and strides[long[-1]] > 1 else None
    if order == [*axes[:-2], axes[-1], axes[-2]]:
        return "transposed"
    return "channels_last" if len(axes) > 3 and order == [0, *axes[2:], 1] else order


def version(tensor: Any) -> int:
    """Goes up with each write. A tensor of inference mode does not count them."""
    return 0 if tensor.is_inference() else int(tensor._version)


def _is_pending(tensor: Any) -> bool:
    """To read an XLA tensor that is not computed yet would change the graphs that the compiler gets."""
    return bool(
        tensor.is_xla and sys.modules["torch_xla"]._XLAC._check_tensor_need_materialization([tensor])[0]
    )


class Values:
    """Saves tensors one by one, so that no second copy of a model is ever in memory."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._saved = WeakIdKeyDictionary()  # a weight that several programs use is saved once

    def save(self, tensor: Any, item: Input, shape: Sequence[int] = ()) -> None:
        """With a larger shape, the values are repeated to fill it."""
        with torch._C.DisableTorchFunction(), torch.no_grad():
            if tensor.is_meta or _is_pending(tensor):
                return
            plain = tensor.detach().cpu().resolve_conj().resolve_neg().contiguous()
            for axis, size in enumerate(shape):
                if 0 < plain.size(axis) < size:
                    plain = plain.index_select(axis, torch.arange(size) % plain.size(axis))
            flat = plain.view(-1)
            if plain.is_floating_point():
                flat = flat[:: values.stride_for_sample(len(flat))].double()
            # Writes through `.data` or numpy leave the version as it is, but hardly the sample too.
            state = version(tensor), plain.shape, plain.dtype, hash(flat.numpy().tobytes())
            if self._saved.get(tensor, [None])[0] != state:
                self._saved[tensor] = state, self._write(plain), values.resembling(flat.numpy())
        _, item.file, like = self._saved[tensor]
        item.entry.update({"values": like} if like else {})

    def _write(self, tensor: Any) -> str:
        if tensor.dtype != torch.bfloat16 and "float8" not in str(tensor.dtype):
            return values.save(tensor.numpy(), self._folder)
        # numpy lacks these dtypes, and widening them would double the file.
        path = values.new_file(self._folder, ".pt")
        is_part = tensor.untyped_storage().nbytes() > tensor.nbytes  # torch would save the whole
        torch.save(tensor.clone() if is_part else tensor, path)
        return path
