"""One equation of a jaxpr as `jnp` or `lax` code. Spellings are guessed, and then checked by tracing them."""

from __future__ import annotations

import contextlib
import enum
import inspect
from collections.abc import Iterator, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.extend import core

from .jax_equations import CALLS, Operand, gives, parameters_of
from .listing import Unwritable, number, sequence, string

_SIGNS = {
    "add": "+", "add_any": "+", "sub": "-", "mul": "*", "div": "/", "pow": "**", "and": "&", "or": "|",
    "xor": "^", "eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">=", "dot_general": "@",
}  # fmt: skip
# Where a function has another name than its primitive, or than its primitive's parameter.
_FUNCTIONS = {
    "max": "jnp.maximum", "min": "jnp.minimum", "not": "lax.bitwise_not", "and": "lax.bitwise_and",
    "or": "lax.bitwise_or", "xor": "lax.bitwise_xor", "random_fold_in": "jax.random.fold_in",
    "random_seed": "jax.random.key", "random_unwrap": "jax.random.key_data",
    "random_wrap": "jax.random.wrap_key_data", "regularized_incomplete_beta": "lax.betainc",
}  # fmt: skip
_PARAMETERS = {"reduce_axes": "axes", "axis": "axes"}
_REDUCTIONS = {"sum": "sum", "prod": "prod", "max": "max", "min": "min", "and": "all", "or": "any"}
# The last two are one private module, which has moved between releases.
_HOMES_OF_PRIMITIVES = ("lax", "lax.linalg", "jax.random", "jax._src.random.prng", "jax._src.prng")
_known: dict[Any, str | None] = {}


def spell(equation: Any, operands: Sequence[Operand]) -> str | None:
    """Code over `a0`, `a1`, ...; None if no guess is right. A model repeats a few equations many times."""
    name = equation.primitive.name
    inner = equation.params[CALLS[name]] if name in CALLS else None
    key = name, inner or parameters_of(equation), repr(operands)
    if key not in _known:
        _known[key] = next((c for c in _guesses(equation, operands) if gives(c, operands, equation)), None)
    return _known[key]


def typed(value: Any, dtype: Any) -> str:
    """A constant that keeps its dtype whatever it is used with."""
    if np.dtype(dtype).kind in "biufc" and "float8" not in str(dtype):
        return f"np.{dtype}({source(value)})".replace("np.bool(", "np.bool_(")
    return f"np.array({source(value)}, jnp.{dtype})"


def source(value: Any) -> str:
    if isinstance(value, enum.Enum) or type(value).__name__ == "FftType":
        return f"lax.{type(value).__name__}.{value.name}"
    if isinstance(value, np.dtype):
        return f"jnp.{value}"
    if isinstance(value, (np.generic, np.ndarray)) and not value.shape:
        is_short = value.dtype == np.float32  # 0.1, where .item() gives 0.10000000149011612
        return number(float(str(value)) if is_short else value.item())
    if isinstance(value, (bool, int, float, complex)):
        return number(value)
    if isinstance(value, str):
        return string(value)
    if hasattr(value, "_fields") and hasattr(lax, type(value).__name__):
        fields = [(n, item) for n, item in value._asdict().items() if value._field_defaults.get(n) != item]
        return f"lax.{type(value).__name__}({', '.join(f'{name}={source(item)}' for name, item in fields)})"
    if isinstance(value, (tuple, list)):
        return sequence(map(source, value))
    if isinstance(value, core.Primitive):
        return f"lax.{value.name}_p"
    if value is None:
        return "None"
    raise Unwritable(f"a parameter of type {type(value).__name__}")


def _guesses(equation: Any, operands: Sequence[Operand]) -> Iterator[str]:
    """The plainest first."""
    bare = [f"a{n}" if o.constant is None else source(o.constant) for n, o in enumerate(operands)]
    exact = [f"a{n}" if o.constant is None else typed(o.constant, o.dtype) for n, o in enumerate(operands)]
    name = equation.primitive.name.replace("-", "_")
    if name in CALLS:
        yield from _library_calls(equation, bare)
        return
    for guesses in (_idioms, _functions):
        for codes in [bare] if bare == exact else [bare, exact]:
            with contextlib.suppress(Unwritable):
                yield from guesses(name, codes, equation)
    with contextlib.suppress(Unwritable):
        keywords = [f"{key}={source(value)}" for key, value in equation.params.items()]
        for module in _HOMES_OF_PRIMITIVES:
            yield f"{module}.{name}_p.bind({', '.join([*exact, *keywords])})"


def _library_calls(equation: Any, codes: list[str]) -> Iterator[str]:
    """`jax.nn.relu(a0)`, for the jaxpr that jax made of that."""
    info = getattr(equation.params[CALLS[equation.primitive.name]], "jaxpr", None)
    name = equation.params.get("name") or (info.debug_info.func_name if info else "")
    modules = {"jax.nn": jax.nn, "jnp": jnp, "jnp.linalg": jnp.linalg}
    for prefix, module in modules.items():
        if hasattr(module, name := name.lstrip("_")):
            yield f"{prefix}.{name}({', '.join(codes)})"


def _idioms(name: str, a: list[str], equation: Any) -> Iterator[str]:
    """Where they can, these leave sizes out, so that the code still holds when the inputs shrink."""
    p, result = equation.params, equation.outvars[0].aval if equation.outvars else None
    if name in _SIGNS:
        yield f"{f'({a[0]})' if a[0][0] == '-' else a[0]} {_SIGNS[name]} {a[1]}"
    if name.startswith("reduce_") and name[7:] in _REDUCTIONS:
        yield f"jnp.{_REDUCTIONS[name[7:]]}({a[0]}, axis={_axes(p['axes'])})"
    if name.startswith("reduce_window_") and result:
        operation = name.rpartition("_")[2].replace("sum", "add")
        start = {"add": "0.0", "max": "-jnp.inf", "min": "jnp.inf"}.get(operation)
        yield _call("lax.reduce_window", [a[0], str(start), f"lax.{operation}"], p)
    match name:
        case "neg":
            yield f"-{a[0]}"
        case "integer_pow":
            yield f"{a[0]} ** {p['y']}"
        case "convert_element_type":
            yield f"{a[0]}.astype({source(p['new_dtype'])})"
        case "reshape":
            yield f"{a[0]}.reshape({source(p['new_sizes'])})"
        case "transpose":
            yield f"{a[0]}.T"
            yield f"jnp.transpose({a[0]}, axes={source(p['permutation'])})"
        case "squeeze" | "rev":
            yield f"jnp.{'flip' if name == 'rev' else name}({a[0]}, axis={_axes(p['dimensions'])})"
        case "argmax" | "argmin":
            yield f"jnp.{name}({a[0]}, axis={_axes(p['axes'])})"
        case "concatenate" | "stack":
            yield f"jnp.{name}({sequence(a, '[]')}, axis={p.get('dimension', p.get('axis'))})"
        case "select_n":
            yield f"jnp.where({', '.join([a[0], *a[:0:-1]])})"
        case "broadcast_in_dim" if result:
            added = [axis for axis in range(len(p["shape"])) if axis not in p["broadcast_dimensions"]]
            if not equation.invars[0].aval.shape:
                yield f"jnp.full({source(p['shape'])}, {a[0]}, {source(result.dtype)})"
            yield f"jnp.expand_dims({a[0]}, axis={_axes(added)})"
            yield f"jnp.broadcast_to({a[0]}, {source(p['shape'])})"
        case "iota":
            yield f"jnp.arange({p['shape'][0]}, dtype={source(p['dtype'])})"
            yield _call("lax.broadcasted_iota", [], p)
        case "slice":
            sizes, steps = equation.invars[0].aval.shape, p["strides"] or [1] * len(p["start_indices"])
            parts = zip(p["start_indices"], p["limit_indices"], steps, sizes, strict=True)
            yield f"{a[0]}[{', '.join(_slice(*part) for part in parts)}]"
        case "dynamic_slice" | "dynamic_update_slice":
            count = 1 if name == "dynamic_slice" else 2
            yield _call(
                f"lax.{name}", [*a[:count], sequence(a[count:])], p | {"allow_negative_indices": False}
            )
        case "sort" if len(a) > 1:
            yield _call("lax.sort", [sequence(a)], p)
        case "random_bits" if result:
            yield f"jax.random.bits({a[0]}, {source(p['shape'])}, {source(result.dtype)})"
        case "random_split":
            yield f"jax.random.split({a[0]}, {source(p['shape'])})"
        case "optimization_barrier":
            yield f"lax.optimization_barrier({sequence(a)})"


def _functions(name: str, codes: list[str], equation: Any) -> Iterator[str]:
    """The function of the primitive's name, given the equation's parameters."""
    parameters = {key: value for key, value in equation.params.items() if key != "impl"}
    modules = {"jnp": jnp, "lax": lax, "lax.linalg": lax.linalg}
    paths = [f"{prefix}.{name}" for prefix, module in modules.items() if hasattr(module, name)]
    for path in [_FUNCTIONS[name]] if name in _FUNCTIONS else paths:
        yield _call(path, codes, parameters)
        if name == "eigh":
            yield _call(path, codes, parameters | {"symmetrize_input": False})
    if name in ("max", "min"):
        yield _call(f"lax.{name}", codes, parameters)


def _call(path: str, codes: list[str], given: dict[str, Any]) -> str:
    """Parameters that the function lacks, or has by default, are left out."""
    try:
        parameters = list(inspect.signature(eval(path)).parameters.values())[len(codes) :]
    except (TypeError, ValueError):
        parameters = []
    keywords = []
    for parameter in parameters:
        key = parameter.name if parameter.name in given else _PARAMETERS.get(parameter.name)
        if key not in given or key.endswith("sharding"):
            continue
        value = given[key]
        is_neutral = key.endswith("_dilation") and set(value) <= {1}
        if not is_neutral and not (type(value) is type(parameter.default) and value == parameter.default):
            keywords.append(f"{parameter.name}={source(value)}")
    return f"{path}({', '.join([*codes, *keywords])})"


def _axes(axes: Sequence[int]) -> str:
    return source(axes[0] if len(axes) == 1 else axes)


def _slice(start: int, limit: int, step: int, size: int) -> str:
    return f"{start or ''}:{limit if limit != size else ''}" + (f":{step}" if step != 1 else "")
