"""Hands each primitive of a jax run to a variant."""

import contextlib
import math
import re
from collections.abc import Iterator
from typing import Any
from unittest import mock

import jax
import jax.numpy as jnp
import numpy as np
from jax._src.core import EvalTrace, eval_context  # jax has no public way to see primitives run eagerly
from jax._src.lax.lax import _convert_element_type

from .freedoms import Choice, Signs
from .variant import Array, Kind, Step, Variant

_ROUNDED = {"add": np.add, "add_any": np.add, "sub": np.subtract, "mul": np.multiply}
_EQUALITIES = {"eq": np.equal, "ne": np.not_equal}
_SIGNS = {
    "eigh": Signs(columns=0),
    "svd": Signs(columns=1, rows=2),
    "qr": Signs(columns=0, rows=1),
    "eig": Signs(unordered=0),
}
# By the primitive's name. None is for those that compute nothing.
_KINDS = {
    "|".join(_ROUNDED): Kind.ROUNDED,
    "|".join(_EQUALITIES): Kind.EQUALITY,
    r"convert_element_type": Kind.CAST,
    r"arg(max|min)|(approx_)?top_k|sort": Kind.SELECTION,
    r"div|r?sqrt|cbrt|exp2?|expm1|log|log1p|(integer_)?pow|square"
    r"|a?(sin|cos|tan)h?|atan2|erfc?": Kind.FUNCTION,
    r"reduce_sum|cumsum|reduce_window_sum": Kind.SUM,
    r"dot_general|conv_general_dilated": Kind.PRODUCT,
    r"logistic|lgamma|digamma": Kind.ACTIVATION,
    r"broadcast_in_dim|reshape|squeeze|transpose|rev|concatenate|(un)?stack|split|tile|pad|\w*slice|gather|iota"
    r"|scatter(.(max|min))?|select_n|copy|device_put|stage|stop_gradient|\w*(max|min)|clamp|abs|neg|sign|floor"
    r"|ceil|round|real|imag|complex|conj|nextafter|bitcast_convert_type|reduce_precision|random_\w+|empty\w*"
    r"|sharding_constraint|reshard|optimization_barrier|name|\w*callback|debug_print": None,
}


def dtype_of(value: Any) -> str:
    return str(jnp.result_type(value) if not hasattr(value, "dtype") else value.dtype)


def array(value: Any) -> Array:
    values = np.asarray(value, dtype_of(value))
    return values.astype(np.float32) if _is_inexact(value) and values.itemsize < 4 else values


def like(value: Any, values: Array) -> Any:
    placed = jax.device_put(
        np.asarray(values).astype(value.dtype), value.sharding if value.committed else None
    )
    return _convert_element_type(placed, value.dtype, weak_type=True) if value.weak_type else placed


def simplest_step() -> Any:
    return jnp.ones(2) + 1


@contextlib.contextmanager
def varied(variant: Variant) -> Iterator[None]:
    process_plainly, is_inside = EvalTrace.process_primitive, False

    def process(trace: Any, primitive: Any, operands: Any, parameters: dict[str, Any]) -> Any:
        nonlocal is_inside
        if is_inside:
            return process_plainly(trace, primitive, operands, parameters)
        is_inside = True
        try:
            with eval_context():
                return _vary(trace, primitive, list(operands), parameters)
        finally:
            is_inside = False

    def _vary(trace: Any, primitive: Any, operands: list[Any], parameters: dict[str, Any]) -> Any:
        def run(values: list[Any]) -> Any:
            return process_plainly(trace, primitive, values, parameters)

        if primitive.name == "scatter":
            _reorder_writes(variant, operands, parameters["dimension_numbers"])
        returned = run(operands)
        outputs = list(returned) if primitive.multiple_results else [returned]
        step = _step(primitive.name, operands, parameters, outputs, run)
        if not step or (results := variant.vary(step)) is step.results:
            return returned
        outputs = list(map(like, outputs, results))
        return outputs if primitive.multiple_results else outputs[0]

    # Without jit, jnp's own functions and the bodies of loops run primitive by primitive too.
    with jax.disable_jit(), mock.patch.object(EvalTrace, "process_primitive", process):
        yield


def _step(
    name: str, operands: list[Any], parameters: dict[str, Any], outputs: list[Any], run: Any
) -> Step | None:
    kind = next((kind for pattern, kind in _KINDS.items() if re.fullmatch(pattern, name)), Kind.COMPOSITE)
    if kind is None or not outputs or not all(isinstance(a, jax.Array) and a.size for a in outputs):
        return None
    if any(jnp.issubdtype(a.dtype, jax.dtypes.extended) for a in outputs):
        return None
    choice = _choice(name, operands, parameters, outputs) if kind is Kind.SELECTION else None
    places = [0] if choice else [n for n, operand in enumerate(operands) if _is_inexact(operand)]
    computes = kind is not Kind.SELECTION and any(map(_is_inexact, outputs))
    if not (bool(places) if kind in (Kind.CAST, Kind.EQUALITY) else choice or computes):
        return None
    results = list(map(array, outputs))

    def again(values: list[Array]) -> list[Array]:
        changed = dict(zip(places, values, strict=True))
        try:
            return list(map(array, jax.tree.leaves(run([changed.get(n, a) for n, a in enumerate(operands)]))))
        except (TypeError, ValueError, RuntimeError):  # it takes only its own dtype
            return results

    return Step(
        kind,
        [array(operands[n]) for n in places],
        [dtype_of(operands[n]) for n in places],
        results,
        list(map(dtype_of, outputs)),
        again,
        terms=max(_terms(name, kind, operands, parameters, outputs[0]), 1),
        exactly=(_ROUNDED | _EQUALITIES).get(name),
        choice=choice,
        signs=_SIGNS.get(name),
    )


def _terms(name: str, kind: Kind, operands: list[Any], parameters: dict[str, Any], output: Any) -> int:
    shape = np.shape(operands[0]) if operands else ()
    match name:
        case "dot_general":
            return math.prod(shape[axis] for axis in parameters["dimension_numbers"][0][0])
        case "conv_general_dilated":
            return int(operands[1].size // operands[1].shape[parameters["dimension_numbers"].rhs_spec[0]])
        case "cumsum":
            return int(shape[parameters["axis"]])
        case "reduce_window_sum":
            return int(math.prod(parameters["window_dimensions"]))
    reduced = int(math.prod(shape) // output.size)
    return int(max(reduced, *shape, 1)) if kind is Kind.COMPOSITE else reduced


def _choice(name: str, operands: list[Any], parameters: dict[str, Any], outputs: list[Any]) -> Choice | None:
    if name.startswith("arg"):
        return Choice(tuple(parameters["axes"]))
    if name != "sort":
        return Choice((parameters.get("axis", parameters.get("reduction_dimension", -1)),), distinct=True)
    axis = parameters["dimension"]
    if parameters["is_stable"] or parameters["num_keys"] != 1 or len(outputs) != 2:
        return None
    is_argsort = (np.moveaxis(np.asarray(operands[1]), axis, -1) == np.arange(outputs[0].shape[axis])).all()
    return Choice((axis,), distinct=True) if is_argsort else None


def _reorder_writes(variant: Variant, operands: list[Any], dimensions: Any) -> None:
    """Where an index is repeated, any of its writes may be the one that stays."""
    _, indices, updates = operands
    along = [axis for axis in range(np.ndim(updates)) if axis not in dimensions.update_window_dims]
    for index_axis, update_axis in enumerate(along):
        if index_axis not in dimensions.scatter_indices_batching_dims:
            order = variant.order(np.shape(indices)[index_axis])
            indices, updates = (
                np.take(np.asarray(indices), order, index_axis),
                np.take(np.asarray(updates), order, update_axis),
            )
    operands[1:] = indices, updates


def _is_inexact(value: Any) -> bool:
    return bool(jnp.issubdtype(value.dtype if hasattr(value, "dtype") else type(value), jnp.inexact))
