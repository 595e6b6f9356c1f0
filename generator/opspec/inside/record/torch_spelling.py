"""One torch call as Python: `F.conv2d($1, $2, stride=2)`, `$3 + 1`, `$4[:, 1:]`."""

from __future__ import annotations

import enum
import inspect
import re
import sys
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import torch

from .listing import DEVICE, Unwritable, number, sequence, string
from .torch_arguments import Value, tidy

SIGNS = {
    "add": "+", "sub": "-", "mul": "*", "div": "/", "truediv": "/", "floordiv": "//", "mod": "%", "pow": "**",
    "matmul": "@", "and": "&", "or": "|", "xor": "^", "lshift": "<<", "rshift": ">>",
    "eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">=",
}  # fmt: skip
_UNARY = {"neg": "-{}", "invert": "~{}", "bool": "bool({})", "int": "int({})", "float": "float({})"}
_UNARY |= {"index": "int({})", "abs": "{}.abs()", "pos": "+{}"}
# Later ones win: people write F.conv2d, which is torch.conv2d.
_NAMESPACES = {
    "torch._C._nn": torch._C._nn, "torch": torch, "torch.special": torch.special, "torch.fft": torch.fft,
    "torch.linalg": torch.linalg, "F": torch.nn.functional,
}  # fmt: skip
_FACTORIES = {
    "arange", "empty", "empty_strided", "eye", "full", "linspace", "logspace", "ones", "rand", "randint",
    "randn", "randperm", "scalar_tensor", "tensor", "as_tensor", "zeros", "tril_indices", "triu_indices",
    "hann_window", "hamming_window", "bartlett_window", "blackman_window", "kaiser_window", "fft_fftfreq",
    "fft_rfftfreq",
}  # fmt: skip
_MOST_ITEMS = 256  # of a list that is written out; a longer one is data, and better kept in a file


def name_of(function: Any) -> str:
    """`add` for torch.add and Tensor.add, `T` for the property Tensor.T."""
    name = getattr(function, "__name__", "")
    if name != "__get__":
        return name
    return str(getattr(function.__self__, "__name__", None) or function.__self__.fget.__name__)


def spell(function: Any, args: Sequence[Any], kwargs: dict[str, Any], imports: list[str]) -> str:
    """Tensors among the arguments are given as `Value`. Adds what the code needs to `imports`."""
    name = name_of(function)
    if getattr(function, "__name__", "") == "__get__":
        return f"{source(args[0])}.{name}"
    if "device" in kwargs or (name in _FACTORIES and function in _public_names()):
        kwargs = kwargs | {"device": Value(DEVICE, is_tensor=False)}
    if _is_method(function, name):
        return spell_method(name, args, kwargs)
    path = _public_names().get(function) or _imported(function, imports)
    return f"{path}({_listed(*tidy(function, name, args, kwargs))})"


def spell_method(name: str, args: Sequence[Any], kwargs: dict[str, Any]) -> str:
    bare = name[2:-2] if name.startswith("__") else name
    if bare in ("getitem", "setitem"):
        place = f"{source(args[0])}[{_index(args[1])}]"
        return place if bare == "getitem" else f"{place} = {source(args[2])}"
    if len(args) == 1 and bare in _UNARY and (bare != name or name == "neg"):
        return _UNARY[bare].format(source(args[0]))
    if len(args) == 2 and not kwargs:
        if bare in SIGNS:
            return binary(args[0], SIGNS[bare], args[1])
        if bare != name and bare[0] == "r" and bare[1:] in SIGNS:
            return binary(args[1], SIGNS[bare[1:]], args[0])
    if name in ("cpu", "cuda"):
        return f"{source(args[0])}.to({DEVICE})"
    if name == "to":
        args, kwargs = _without_device(args, kwargs)
    if "device" in kwargs:
        kwargs = kwargs | {"device": Value(DEVICE, is_tensor=False)}
    args, kwargs = tidy(getattr(torch.Tensor, name, None), name, args, kwargs)
    return f"{source(args[0])}.{name}({_listed(args[1:], kwargs)})"


def binary(left: Any, sign: str, right: Any) -> str:
    first = source(left)
    return f"{f'({first})' if first[0] == '-' and sign == '**' else first} {sign} {source(right)}"


def source(value: Any) -> str:
    if isinstance(value, Value):
        return value.code
    if isinstance(value, (np.generic, enum.Enum)):
        return source(value.item() if isinstance(value, np.generic) else value.value)
    if isinstance(value, (bool, int, float, complex)):
        return number(value)
    if isinstance(value, str):
        return string(value)
    if isinstance(value, (list, tuple, range)) and (len(value) <= _MOST_ITEMS or isinstance(value[0], Value)):
        return sequence(map(source, value), "()" if isinstance(value, tuple) else "[]")
    if isinstance(value, dict):
        return sequence((f"{source(key)}: {source(item)}" for key, item in value.items()), "{}")
    if isinstance(value, slice):
        return f"slice{source((value.start, value.stop, value.step))}"
    if isinstance(value, torch.device):
        return DEVICE
    if value is None or isinstance(value, (torch.dtype, torch.layout, torch.memory_format)):
        return str(value)
    if value is ... or any(value is kind for kind in (bool, int, float)):
        return "..." if value is ... else value.__name__
    raise Unwritable(f"an argument of type {type(value).__name__}")


def _without_device(args: Sequence[Any], kwargs: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
    """For Tensor.to. A program has one device, so only a move that does nothing else keeps it."""
    rest = [arg for arg in args[1:] if type(arg) not in (str, int, torch.device) and arg is not None]
    options = {name: value for name, value in kwargs.items() if name != "device" and value is not None}
    if not any(isinstance(value, (torch.dtype, Value)) for value in (*rest, *options.values())):
        rest = [Value(DEVICE, is_tensor=False), *([None] if rest else []), *rest]
    return [args[0], *rest], options


def _listed(args: Sequence[Any], kwargs: dict[str, Any]) -> str:
    return ", ".join([*map(source, args), *(f"{name}={source(value)}" for name, value in kwargs.items())])


def _index(index: Any) -> str:
    def one(item: Any) -> str:
        if not isinstance(item, slice):
            return source(item)
        parts = ["" if part is None else source(part) for part in (item.start, item.stop, item.step)]
        return ":".join(parts if parts[2] else parts[:2])

    return ", ".join(map(one, index)) if isinstance(index, tuple) and index else one(index)


def _is_method(function: Any, name: str) -> bool:
    # `x ** 2` arrives as a wrapper that has the name of Tensor.pow, and is not it.
    owner = getattr(function, "__qualname__", "").partition(".")[0]
    return hasattr(torch.Tensor, name) and owner in ("Tensor", "TensorBase", "_TensorBase")


@cache
def _public_names() -> dict[Any, str]:
    names = {}
    for prefix, namespace in _NAMESPACES.items():
        members = [(name, member) for name, member in vars(namespace).items() if inspect.isroutine(member)]
        # Of two names for one function, its own comes last.
        for name, member in sorted(members, key=lambda pair: pair[0] == pair[1].__name__):
            names[member] = f"{prefix}.{name}"
    return names


def _imported(function: Any, imports: list[str]) -> str:
    """The name of a custom op, or of a function from outside torch's own namespaces."""
    if isinstance(function, torch._ops.HigherOrderOperator):
        return f"torch.ops.higher_order.{function.name()}"
    if isinstance(function, (torch._ops.OpOverload, torch._ops.OpOverloadPacket)):
        path, module = (
            f"torch.ops.{function}".removesuffix(".default"),
            _registrar(*str(function).split(".")[:2]),
        )
    else:
        module, name = getattr(function, "__module__", None) or "", name_of(function)
        if module == "torch.nn.functional" and hasattr(torch.nn.functional, name):
            return f"F.{name}"  # max_pool2d and its kin pass on an inner function
        if not hasattr(sys.modules.get(module), name):
            raise Unwritable(f"{name} cannot be imported")
        path = f"{module}.{name}".removeprefix("builtins.")
    if module == "__main__":
        raise Unwritable(f"{path} is defined in the script itself")
    if module.partition(".")[0] not in ("torch", "builtins") and module not in imports:
        imports.append(module)
    return path


@cache
def _registrar(namespace: str, name: str) -> str:
    """The module whose import registers a custom op."""
    if namespace in ("aten", "prims", "prim", "quantized", "inductor", "mkldnn"):
        return "torch"
    if defined := torch._library.custom_ops.OPDEFS.get(f"{namespace}::{name}"):
        return str(defined._init_fn.__module__)
    files = re.findall(r"registered at (.+?\.py):\d+", torch._C._dispatch_dump(f"{namespace}::{name}"))
    for module_name, module in list(sys.modules.items()):
        if getattr(module, "__dict__", {}).get("__file__") in files:
            return module_name
    if namespace in sys.modules:  # as torchvision::nms, which C++ registers
        return namespace
    raise Unwritable(f"no module is known to register {namespace}::{name}")
