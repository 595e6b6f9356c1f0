"""The inputs of a case, and of each of its calls."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from opspec.core import code
from opspec.core.dtypes import is_inexact
from opspec.core.names import unused, variable_for
from opspec.core.spec import Spec

Partition = list[str | list[str] | None]
_VALUE_DEFAULTS = {
    "normal": {"mean": 0, "std": 1},
    "uniform": {"low": 0, "high": 1},
    "integers": {"low": 0, "high": 8},
}
_SCALAR_DTYPES = {bool: "bool", int: "int32", float: "float32"}


@dataclass(frozen=True)
class Input:
    name: str
    shape: tuple[int, ...]
    dtype: str
    fill: str  # normal, uniform, integers, constant, literal, file, or scalar for a Python number
    values: Any  # the arguments of the fill, or the number
    layout: str | list[int]
    sharding: Partition | None
    variable: str = ""  # what holds it in a script: its name, unless the script needs that for itself
    is_dim: bool = False  # a dim that `calls` sets and the code reads, so it is passed like a scalar

    @property
    def is_scalar(self) -> bool:
        return self.fill == "scalar"

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def order(self) -> list[int] | None:
        """The dimensions from outermost to innermost in memory, unless row-major."""
        axes = list(range(len(self.shape)))
        if self.layout == "transposed":
            return [*axes[:-2], axes[-1], axes[-2]]
        if self.layout == "channels_last":
            return [0, *axes[2:], 1]
        return self.layout if isinstance(self.layout, list) and self.layout != axes else None


def passed_dims(spec: Spec) -> list[str]:
    """The dims that cannot be written into the code, since a call sets them."""
    varying = {name for one in spec.data.get("calls", ()) for name in one if name in spec.dims}
    texts = [text for text in (spec.get("op", "call"), spec.get("reference")) if text and varying]
    return sorted(varying & {name.id for text in texts for name in code.free_names(text)})


def inputs_of(
    spec: Spec, settings: Mapping[str, Any], passed: list[str], imported: set[str]
) -> tuple[Input, ...]:
    """Of one call, which sets these scalars and dims."""
    entries, default = spec.data.get("inputs", {}), spec.data.get("dtype", "float32")
    dims = {name: settings.get(name, value) for name, value in spec.dims.items()}
    items = [
        _scalar(name, settings.get(name, entry["scalar"]))
        if "scalar" in entry
        else _tensor(name, entry, default, dims)
        for name, entry in entries.items()
    ]
    items += [replace(_scalar(name, dims[name]), is_dim=True) for name in passed]
    return tuple(replace(item, variable=variable_for(item.name, entries, imported)) for item in items)


def share_tensors(own: tuple[Input, ...], calls: list[tuple[Input, ...]]) -> tuple[tuple[Input, ...], ...]:
    """Calls in which an input has the same shape get the same tensor, as they would a cache."""
    known = {(item.name, item.shape, repr(item.values)): item for item in own}
    taken = {item.variable for item in own}

    def shared(item: Input, number: int) -> Input:
        if (key := (item.name, item.shape, repr(item.values))) not in known:
            known[key] = replace(item, variable=unused(f"{item.variable}_{number}", taken))
            taken.add(known[key].variable)
        return known[key]

    return tuple(tuple(shared(item, n) for item in call) for n, call in enumerate(calls, 1))


def _scalar(name: str, value: float) -> Input:
    return Input(name, (), _SCALAR_DTYPES[type(value)], "scalar", value, "contiguous", None)


def _tensor(name: str, entry: Mapping[str, Any], default: str, dims: Mapping[str, int]) -> Input:
    dtype = entry.get("dtype", default)
    shape = tuple(code.evaluate(dim, dims) for dim in entry["shape"])
    usual = {"normal": {}} if is_inexact(dtype) else {"integers": {"high": 2} if dtype == "bool" else {}}
    ((fill, values),) = entry.get("values", usual).items()
    if fill in _VALUE_DEFAULTS:
        values = _VALUE_DEFAULTS[fill] | values
    if fill == "integers":
        values = {end: code.evaluate(bound, dims) for end, bound in values.items()}
    return Input(name, shape, dtype, fill, values, entry.get("layout", "contiguous"), entry.get("sharding"))
