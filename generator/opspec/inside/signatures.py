"""The names of a function's parameters, by which opspec knows that the 2 in `cummax(x, 2)` is an axis."""

import inspect
import sys
from typing import Any


def parameter_names(variables: dict[str, Any], functions: list[str]) -> dict[str, list[list[str]]]:
    """For each function, the positional parameters of each overload. A method is given as `.sum`."""
    return {name: _of_python(name, variables) or _of_aten(name) for name in functions}


def _of_python(name: str, variables: dict[str, Any]) -> list[list[str]]:
    try:
        is_method = name.startswith(".")
        function = getattr(sys.modules["jax"].numpy, name[1:]) if is_method else eval(name, variables)
        return [list(inspect.signature(function).parameters)[is_method:]]
    except Exception:  # it is defined in the op's own code, or has no signature
        return []


def _of_aten(name: str) -> list[list[str]]:
    """torch's built-in functions have no signature in Python, but their schemas have the names."""
    torch, (owner, _, last) = sys.modules.get("torch"), name.rpartition(".")
    if not torch:
        return []
    last = {"torch.fft": "fft_", "torch.linalg": "linalg_", "torch.special": "special_"}.get(owner, "") + last
    schemas = torch._C._jit_get_schemas_for_operator(f"aten::{last}")
    return [[a.name for a in schema.arguments if not a.kwarg_only][not owner :] for schema in schemas]
