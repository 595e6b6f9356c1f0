"""The arguments of a torch call as a person gives them: defaults left out, options and axes by keyword."""

from __future__ import annotations

import inspect
import keyword
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import torch

Arguments = tuple[list[Any], dict[str, Any]]

_REQUIRED = inspect.Parameter.empty
_AXES = {"dim", "dims", "dim0", "dim1", "dim2", "axis", "axis0", "axis1", "start_dim", "end_dim", "dimension"}
_PER_AXIS = {"kernel_size", "stride", "padding", "output_padding", "dilation"}  # one number stands for all
# Their Python bindings are written by hand, and do not follow their schemas.
_IRREGULAR = {"to", "type", "tensor", "as_tensor", "range", "arange", "randint", "size", "stride", "normal"}
_PYTHON_TYPES: dict[str, type | tuple[type, ...]] = {
    "int": int, "SymInt": int, "float": (int, float), "number": (int, float, complex), "bool": bool,
    "str": str, "ScalarType": torch.dtype, "Layout": torch.layout, "MemoryFormat": torch.memory_format,
}  # fmt: skip


class Value:
    """Stands for a value of the listing among a call's arguments."""

    def __init__(self, code: str, is_tensor: bool = True) -> None:
        self.code, self.is_tensor = code, is_tensor


class _Parameter(NamedTuple):
    name: str
    default: Any
    keyword_only: bool
    type: Any = None  # from a schema


def tidy(function: Any, name: str, args: Sequence[Any], kwargs: dict[str, Any]) -> Arguments:
    """Leaves them as they are unless it is certain which parameter each one is for."""
    options = [
        _tidied(parameters, given)
        for parameters in _signatures(function, name)
        if (given := _bind(parameters, args, kwargs)) is not None
    ]
    return options[0] if options and all(o == options[0] for o in options) else (list(args), kwargs)


@cache
def _signatures(function: Any, name: str) -> list[list[_Parameter]]:
    if inspect.isfunction(function):
        parameters = inspect.signature(function).parameters.values()
        if any(p.kind not in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY) for p in parameters):
            return []
        return [[_Parameter(p.name, p.default, p.kind is p.KEYWORD_ONLY) for p in parameters]]
    if "strided" in name:  # their stride is that of the memory, and one number cannot stand for all
        return []
    if name in _IRREGULAR or not (inspect.isbuiltin(function) or inspect.ismethoddescriptor(function)):
        return []
    # A method takes `self` first, wherever the function has it: x.where(c, y) is where(c, x, y).
    is_method = inspect.ismethoddescriptor(function)
    return [
        [
            _Parameter(
                a.name, a.default_value if a.has_default_value() else _REQUIRED, a.kwarg_only, a.real_type
            )
            for a in sorted(schema.arguments, key=lambda a: is_method and a.name != "self")
        ]
        for schema in torch._C._jit_get_schemas_for_operator(f"aten::{name}")
    ]


def _bind(parameters: list[_Parameter], args: Sequence[Any], kwargs: dict[str, Any]) -> dict[str, Any] | None:
    positional = [parameter.name for parameter in parameters if not parameter.keyword_only]
    given = dict(zip(positional, args, strict=False)) | kwargs
    if len(given) != len(args) + len(kwargs) or given.keys() - {parameter.name for parameter in parameters}:
        return None
    fit = (
        _fits(given[p.name], p.type) if p.name in given else p.default is not _REQUIRED for p in parameters
    )
    return given if all(fit) else None


def _fits(value: Any, kind: Any) -> bool:
    if kind is None:
        return True
    if isinstance(kind, torch.OptionalType):
        return value is None or _fits(value, kind.getElementType())
    if isinstance(kind, torch.ListType):
        items = value if isinstance(value, (list, tuple)) else [value]
        return all(_fits(item, kind.getElementType()) for item in items)
    if str(kind) == "Device":
        return isinstance(value, Value) and not value.is_tensor
    if isinstance(value, Value):
        return str(kind) == "Tensor" if value.is_tensor else str(kind) in ("int", "SymInt", "float", "number")
    is_flag_for_number = isinstance(value, bool) and str(kind) in ("int", "SymInt")
    return isinstance(value, _PYTHON_TYPES.get(str(kind), ())) and not is_flag_for_number


def _tidied(parameters: list[_Parameter], given: dict[str, Any]) -> Arguments:
    args: list[Any] = []
    kwargs: dict[str, Any] = {}
    for position, parameter in enumerate(parameters):
        if parameter.name not in given:
            continue
        value, default = given[parameter.name], parameter.default
        if parameter.name in _PER_AXIS:
            value, default = _one_for_all(value), _one_for_all(default)
        if type(value) is type(default) and value == default:
            continue
        is_tensor = isinstance(value, Value) and value.is_tensor
        is_operand = is_tensor or (default is _REQUIRED and parameter.name not in _AXES)
        has_no_keyword = parameter.name == "self" or keyword.iskeyword(parameter.name)
        if position == len(args) and not parameter.keyword_only and (is_operand or has_no_keyword):
            args.append(value)
        else:
            kwargs[parameter.name] = value
    return args, kwargs


def _one_for_all(value: Any) -> Any:
    is_even = isinstance(value, (list, tuple)) and len(set(value)) == 1 and isinstance(value[0], int)
    return value[0] if is_even else value
