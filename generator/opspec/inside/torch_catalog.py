"""Reads torch's catalogue of valid calls, OpInfo, as listings."""

from __future__ import annotations

import contextlib
import re
import warnings
from collections.abc import Sequence
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.testing._internal.common_methods_invocations import op_db
from torch.testing._internal.common_utils import set_rng_seed
from torch.utils._pytree import tree_leaves

from .record.listing import Input, Listing, Step, Unwritable
from .record.torch_arguments import Value
from .record.torch_spelling import spell
from .record.values import DTYPES
from .samples import Sample, spread, with_values

_OPS = {".".join(filter(None, [op.name, op.variant_test_name])): op for op in op_db}
_MOST_SAMPLES = 60  # of one op; the median op has 10, and a few have over a thousand
_USUAL_DTYPES = (torch.float32, torch.int64, torch.complex64, torch.bool)  # the first that the op takes
_MOST_ELEMENTS = 1 << 17  # of an input; a few samples have millions
_NAMES = "xyzw"
# Inputs whose values an op relies on, and whose samples do not show it. Boundaries must be sorted, and
# where the indices of an unpooling repeat, its values must be equal.
_VALUES_MATTER = {"bucketize": "y", "searchsorted": "x", "unpool": "x"}
# Other sizes leave memory unset in the first, and take the second out of bounds. The third may use its
# indices, or find them again.
_ALSO_OPEN = ("resize_", "_unsafe_masked_index", "max_pool2d_with_indices_backward")


def ops() -> list[dict[str, Any]]:
    """Each has the fields of `sources.catalog.ops.Op`."""
    return [
        {"name": name, "dtypes": sorted(_dtypes(op)), "leaves_values_open": _leaves_values_open(op)}
        for name, op in _OPS.items()
    ]


def listings(name: str) -> list[str]:
    op = _OPS[name]
    dtype = next((dtype for dtype in _USUAL_DTYPES if dtype in op.supported_dtypes("cpu")), None)
    if dtype is None:
        return []
    warnings.simplefilter("ignore")
    set_rng_seed(0)  # once: for each sample, it would cost more than the sample
    samples = []
    for given in spread(list(op.sample_inputs("cpu", dtype, set_seed=False)), _MOST_SAMPLES):
        if name == "bucketize":  # its samples are not sorted
            given.args = (given.args[0].sort().values,)
        with contextlib.suppress(Unwritable):
            samples.append(_Writer().write(op.op, (given.input, *given.args), given.kwargs))
    return with_values(samples, [kept for word, kept in _VALUES_MATTER.items() if word in name])


def _dtypes(op: Any) -> set[str]:
    dtypes = {str(dtype).removeprefix("torch.") for dtype in op.supported_dtypes("cpu")} & DTYPES
    # Nothing says how a resized image of integers is rounded.
    return dtypes - {"uint8"} if re.search("interpolate|upsample", op.name) else dtypes


def _leaves_values_open(op: Any) -> bool:
    """torch's own tests do not compare such an op between devices."""
    skipped = (getattr(decorator, "test_name", None) for decorator in op.decorators)
    return "test_compare_cpu" in skipped or op.name.startswith(_ALSO_OPEN)


class _Writer(TorchFunctionMode):  # type: ignore[misc]
    """Writes one sample. A wrapper around the op may reorder the arguments, so it is run and watched."""

    def __init__(self) -> None:
        super().__init__()
        self._sample = Sample(Listing(), {})
        self._numbers: dict[torch.Tensor, int] = {}

    def write(self, function: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Sample:
        listing = self._sample.listing
        if (getattr(function, "__module__", None) or "").startswith("torch.testing"):
            with self:
                results = [leaf for leaf in tree_leaves(function(*args, **kwargs)) if torch.is_tensor(leaf)]
            if not results or not all(result in self._numbers for result in results):
                raise Unwritable("the op gives no tensor")
            listing.results = [f"${self._numbers[result]}" for result in results]
        else:
            listing.results = [self._code(function, args, kwargs)]
        return self._sample

    def __torch_function__(self, function: Any, _: Any, args: Sequence[Any] = (), kwargs: Any = None) -> Any:
        result = function(*args, **(kwargs or {}))
        if tensors := [leaf for leaf in tree_leaves(result) if torch.is_tensor(leaf)]:
            listing, unpacks = self._sample.listing, not torch.is_tensor(result)
            if unpacks and len(tensors) != len(result):
                raise Unwritable("a result that is not flat")
            step = Step(self._code(function, args, kwargs or {}), unpacks=unpacks)
            step.writes = [listing.new_value() for _ in tensors]
            self._numbers.update(zip(tensors, step.writes, strict=True))
            listing.steps.append(step)
        return result

    def _code(self, function: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> str:
        given = {name: self._value(item) for name, item in kwargs.items() if name != "requires_grad"}
        code = spell(function, self._value(tuple(args)), given, self._sample.listing.imports)
        return code.replace("torch.masked._ops.", "torch.masked.").replace(".windows.windows.", ".windows.")

    def _value(self, item: Any) -> Any:
        if isinstance(item, (list, tuple)):
            return (list if isinstance(item, list) else tuple)(map(self._value, item))
        if not torch.is_tensor(item):
            return item
        if item not in self._numbers:
            self._numbers[item] = self._add_input(item)
        return Value(f"${self._numbers[item]}")

    def _add_input(self, tensor: torch.Tensor) -> int:
        listing, dtype = self._sample.listing, str(tensor.dtype).removeprefix("torch.")
        if tensor.layout != torch.strided or dtype not in DTYPES:
            raise Unwritable("a spec has no such tensor")
        if tensor.numel() > _MOST_ELEMENTS:
            raise Unwritable("too large for a seed")
        name = _NAMES[min(len(listing.inputs), len(_NAMES) - 1)]
        number = listing.add_input(Input(name, {"shape": list(tensor.shape), "dtype": dtype}))
        self._sample.arrays[number] = (tensor.float() if dtype == "bfloat16" else tensor).numpy(force=True)
        return number
