"""Writes a live module as the expression that builds it."""

import ast
import inspect
import pkgutil
from typing import Any

import torch


def describe_op(variables: dict[str, Any]) -> dict[str, Any] | None:
    return describe(variables["op"])


def describe(module: Any) -> dict[str, Any] | None:
    """None unless the expression gives a module that prints the same and has the same tensors."""
    imports: set[str] = set()
    try:
        text = _constructor(module, imports)
        roots = {name.partition(".")[0] for name in ("torch", *imports)}
        with torch.device("meta"):
            built = eval(text, {root: pkgutil.resolve_name(root) for root in roots})
    except Exception:
        return None
    same = _outline(built) == _outline(module)
    return {"constructor": text, "imports": sorted(imports)} if same else None


def _outline(module: Any) -> Any:
    leaves = [(type(m), m.extra_repr()) for m in module.modules()]
    return leaves, [tensor.shape for tensor in module.state_dict().values()]


def _constructor(module: Any, imports: set[str]) -> str:
    kind = type(module)
    if kind is torch.nn.Sequential:
        return f"torch.nn.Sequential({', '.join(_constructor(child, imports) for child in module)})"
    if getattr(torch.nn, kind.__name__, None) is kind:
        name = f"torch.nn.{kind.__name__}"
    else:
        name = f"{kind.__module__}.{kind.__qualname__}"
        imports.add(kind.__module__)
    arguments = []
    for parameter in list(inspect.signature(kind.__init__).parameters.values())[1:]:
        if parameter.name in ("device", "dtype") or parameter.kind in (
            parameter.VAR_KEYWORD,
            parameter.VAR_POSITIONAL,
        ):
            continue
        required = parameter.default is parameter.empty
        value = (
            getattr(module, parameter.name)
            if required
            else getattr(module, parameter.name, parameter.default)
        )
        if isinstance(parameter.default, bool):  # `bias` is a tensor or None by now
            value = value if isinstance(value, bool) else value is not None
        if isinstance(value, tuple) and len(set(value)) == 1 and kind.__module__.endswith(".conv"):
            value = value[0]
        if required or value != parameter.default:
            ast.literal_eval(repr(value))
            arguments.append(repr(value) if required else f"{parameter.name}={value!r}")
    return f"{name}({', '.join(arguments)})"
