"""Tells whether a piece of jax code gives the same equations as a part of a jaxpr."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend import core

# Equations that only call another jaxpr, with the parameter that holds it.
CALLS = {
    "jit": "jaxpr", "pjit": "jaxpr", "remat2": "jaxpr", "remat": "jaxpr", "checkpoint": "jaxpr",
    "closed_call": "call_jaxpr", "call": "call_jaxpr", "custom_jvp_call": "call_jaxpr",
    "custom_vjp_call": "call_jaxpr",
}  # fmt: skip
_COPIES = {"copy", "device_put", "name", "pvary", "pbroadcast", "mesh_cast"}
# A spec's arrays have no weak types and no shardings in their types, so these say nothing there.
_IGNORED = {"weak_type", "sharding", "out_sharding", "computation"}


class Operand(NamedTuple):
    """What a spelling depends on. A constant is written out; anything else is `a0`, `a1`, by its place."""

    shape: tuple[int, ...]
    dtype: Any
    constant: Any = None


def opened(jaxpr: Any) -> tuple[Any, Sequence[Any]]:
    """A jaxpr and its constants, whether it is closed or not."""
    return getattr(jaxpr, "jaxpr", jaxpr), getattr(jaxpr, "consts", ())


def is_copy(equation: Any) -> bool:
    if equation.primitive.name == "convert_element_type":
        return bool(equation.invars[0].aval.dtype == equation.outvars[0].aval.dtype)
    return equation.primitive.name in _COPIES


def gives(code: str, operands: Sequence[Operand], equation: Any) -> bool:
    """Whether tracing the code gives this equation, calls inlined."""
    variables = {f"a{n}": operand for n, operand in enumerate(operands) if operand.constant is None}
    names = {"jax": jax, "jnp": jnp, "lax": jax.lax, "np": np}
    try:
        function = eval(f"lambda {', '.join(variables)}: {code}", names)
        traced = jax.make_jaxpr(function)(
            *(jax.ShapeDtypeStruct(o.shape, o.dtype) for o in variables.values())
        )
    except Exception:
        return False
    got: list[Any] = []
    wanted: list[Any] = []
    given = [
        f"a{n}" if o.constant is None else _constant(o.constant, o.dtype) for n, o in enumerate(operands)
    ]
    results = _flatten(traced, list(variables), got), _flatten_equation(equation, given, wanted)
    return results[0] == results[1] and got == wanted


def parameters_of(equation: Any) -> str:
    """As text that is the same for the same parameters."""
    return repr(
        sorted((name, _plain(value)) for name, value in equation.params.items() if name not in _IGNORED)
    )


def _constant(value: Any, dtype: Any) -> tuple[str, Any]:
    return str(dtype), np.asarray(value).astype(dtype).tobytes()


def _flatten(closed: Any, arguments: list[Any], equations: list[Any]) -> list[Any]:
    jaxpr, constants = opened(closed)
    known = dict(zip(jaxpr.invars, arguments, strict=True))
    known.update((v, _constant(c, v.aval.dtype)) for v, c in zip(jaxpr.constvars, constants, strict=True))

    def read(atom: Any) -> Any:
        return _constant(atom.val, atom.aval.dtype) if isinstance(atom, core.Literal) else known[atom]

    for equation in jaxpr.eqns:
        results = _flatten_equation(equation, [read(atom) for atom in equation.invars], equations)
        known.update(zip(equation.outvars, results, strict=True))
    return [read(atom) for atom in jaxpr.outvars]


def _flatten_equation(equation: Any, operands: list[Any], equations: list[Any]) -> list[Any]:
    name = equation.primitive.name
    if name in CALLS:
        return _flatten(equation.params[CALLS[name]], operands, equations)
    if is_copy(equation):
        return operands
    if name == "convert_element_type" and isinstance(operands[0], tuple):
        value = np.frombuffer(operands[0][1], equation.invars[0].aval.dtype)
        return [_constant(value, equation.outvars[0].aval.dtype)]
    types = [(variable.aval.shape, variable.aval.dtype) for variable in equation.outvars]
    if name == "add_any":  # as gradients are summed
        name = "add"
    equations.append((name, parameters_of(equation), operands, types))
    return [f"{len(equations)}.{n}" for n in range(len(types))]


def _plain(value: Any) -> Any:
    if isinstance(value, (core.Jaxpr, core.ClosedJaxpr)):
        return str(value)
    if isinstance(value, (tuple, list)):
        return tuple(map(_plain, value))
    return value.item() if isinstance(value, np.generic) else value
