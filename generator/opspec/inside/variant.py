"""Variants of the reference: runs of it that take the liberties a correct compiler may take.

A step is one primitive op of the run, such as an add or a matmul. torch_steps.py and jax_steps.py hand
each step to a `Variant`, which gives back results that are as right as the step's own: rounded otherwise,
summed in another order, with ties broken the other way. What then changes at the end, the op leaves open.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any

import numpy as np

from . import freedoms

Array = Any

# The largest relative error of one rounding.
_ROUNDING = {"float64": 2**-53, "float32": 2**-24, "tf32": 2**-11, "float16": 2**-11, "bfloat16": 2**-8}
_ROUNDING |= {"complex128": 2**-53, "complex64": 2**-24}
_LARGEST = {"float16": 65504.0, "bfloat16": 3.3895e38}
_LARGEST_FLOAT8 = {"float8_e4m3fn": 448.0, "float8_e5m2": 57344.0}
_SMALLEST_NORMAL = 2.0**-126  # of float32 and bfloat16; most compilers take anything below it for zero
_FLUSHED_FLOAT16 = 1.1 * 2.0**-14  # its smallest normal number, and what may round to below that
_HALVES = ("float16", "bfloat16")

# In roundings. Fast versions of exp and its kin are a few off; in 16 bits they are computed in 32.
_ERROR_OF_A_STEP, _ERROR_OF_A_HALF_STEP = 8, 2
_DRIFT = 0.3  # n terms added one by one are off by this times sqrt(n) roundings, on average
_MOST_DRIFT = 0.15  # a sum that is further off is of no use, in whatever order it was added
_MOST_INNER_DRIFT = 0.01  # for the sum inside a softmax or a norm; more would hide a wrong one
_MOST_BIAS = 0.3  # a sum of equal terms stops growing before it gets further off
_NO_BIAS = 1e-5  # far below any tolerance
_MOST_CANCELLED = 0.025  # a norm that loses more than a tenth, with the margin, is wrong for its users


class Kind(Enum):
    ROUNDED = auto()  # add, subtract, multiply: the exact result, rounded once
    CAST = auto()
    EQUALITY = auto()  # == and !=
    FUNCTION = auto()  # exp, divide: nearly right for the operands as they are
    SUM = auto()
    PRODUCT = auto()  # matmul, convolution
    ACTIVATION = auto()  # gelu, sigmoid: where it tends to 0, it may be computed as 1 - 1
    COMPOSITE = auto()  # anything else that computes; it rounds inside, as if its operands were a bit off
    SELECTION = auto()  # argmax, topk: its last result is an index into its operand
    UNDEFINED = auto()  # torch.empty


@dataclass
class Step:
    """Its arrays are NumPy's, and hold 16-bit floats as float32. The true dtypes stand beside them."""

    kind: Kind
    operands: list[Array]
    operand_dtypes: list[str]
    results: list[Array]
    result_dtypes: list[str]
    again: Callable[[list[Array]], list[Array]]  # runs it on other operands
    terms: int = 1  # how many numbers add up to one result
    exactly: Callable[..., Array] | None = None  # NumPy's function for a ROUNDED or EQUALITY step
    holds_products: bool = False  # for a composite, such as attention
    cancellation: Array = None  # for a norm, mean² / variance: a variance taken in one pass loses that much
    unsettled: Array = None  # the elements of the first result that may be anything
    choice: freedoms.Choice | None = None
    signs: freedoms.Signs | None = None


@dataclass(frozen=True)
class Hardware:
    """What the target does by default, beyond what any target may."""

    products: str | None = None  # float32 operands of a product are rounded to this: tf32 or bfloat16
    narrow_products: bool = False  # a 16-bit product adds up in 16 bits, where most use 32
    flushes_float16: bool = False  # takes its subnormal numbers for zero
    floats: str | None = None  # what it computes in, where the reference had to be widened to float32


@dataclass
class Variant:
    """Two with the same seed and opposite directions err in opposite ways, so one crosses any near edge."""

    seed: int = 0
    direction: int = 0  # 1 or -1; 0 changes nothing, and only notes the freedoms
    hardware: Hardware = Hardware()
    rounds: bool = True  # false keeps to the liberties that are not rounding
    biased: bool = False  # no noise, but errors that go one way, as far as they can
    found: list[freedoms.Freedom] = field(default_factory=list)
    has_choices: bool = False  # whether any step has a liberty other than rounding
    draws_numbers: bool = False

    def __post_init__(self) -> None:
        self._rng = np.random.default_rng(self.seed)

    def vary(self, step: Step) -> list[Array]:
        results, step = step.results, self._as_on_the_target(step)
        if step.kind is Kind.EQUALITY:
            return [_if_nearly_equal(step)] if self.direction > 0 and self.rounds else results
        if step.kind is Kind.UNDEFINED:
            return [
                self._anything(a, np.True_, dtype)
                for a, dtype in zip(results, step.result_dtypes, strict=True)
            ]
        if step.kind is Kind.CAST and (lost := _out_of_range(step)).any():
            return [self._anything(results[0], lost, step.result_dtypes[0])]
        if self.direction and self.rounds and step.kind is not Kind.SELECTION:
            results = self._with_bias(step) if self.biased else self._with_noise(step)
            if step.unsettled is not None:
                results = [self._anything(results[0], step.unsettled, step.result_dtypes[0])]
        if (
            self.biased
            and self.direction < 0
            and self.hardware.flushes_float16
            and "float16" in step.result_dtypes
        ):
            results = [np.where(np.abs(a) < _FLUSHED_FLOAT16, 0, a) for a in results]
        if free := step.choice or step.signs:
            self.has_choices = True
            if not self.direction:
                self.found += free.freedoms(step.operands[0], results)
            elif step.choice:
                results = step.choice.otherwise(step.operands[0], results, step.again, self._noise)
            elif step.signs:
                results = step.signs.otherwise(results, self._noise)
        return results

    def order(self, count: int) -> Array:
        """For the writes of a scatter, of which any may come last."""
        self.has_choices = True
        return np.argsort(self._noise((count,)), kind="stable")

    def _as_on_the_target(self, step: Step) -> Step:
        if not (narrow := self.hardware.floats):
            return step
        operands, results = (
            [narrow if dtype == "float32" else dtype for dtype in dtypes]
            for dtypes in (step.operand_dtypes, step.result_dtypes)
        )
        exactly = None if step.kind is Kind.ROUNDED else step.exactly  # exact in float32 says nothing there
        return replace(step, operand_dtypes=operands, result_dtypes=results, exactly=exactly)

    def _noise(self, shape: tuple[int, ...]) -> Array:
        """Uniform from -1 to 1."""
        return self.direction * (2 * self._rng.random(shape, np.float32) - 1)

    def _anything(self, array: Array, where: Array, dtype: str) -> Array:
        self.has_choices = True
        if not self.direction:
            return array
        if array.dtype.kind in "iu":
            limits = np.iinfo(array.dtype)
            value = array.dtype.type(limits.max if self.direction > 0 else limits.min)
        else:
            value = array.dtype.type(np.nan if self.direction > 0 else 0)
        return np.where(where, value, array)

    def _moved(self, array: Array, dtype: str, share: Array, size: Array = None) -> Array:
        """Off by up to this share of `size`, which by default is its own."""
        if dtype not in _ROUNDING:
            return array
        noise = self._noise(array.shape) + (1j * self._noise(array.shape) if "complex" in dtype else 0)
        moved = array + (share * noise * (np.abs(array) if size is None else size)).astype(array.dtype)
        if "complex" not in dtype:  # a mask of the lowest float must not become -inf
            largest = _LARGEST.get(dtype) or np.finfo(dtype).max
            moved = np.clip(moved, -largest, largest)
        if self.direction < 0 and dtype in ("float32", "bfloat16"):
            moved = np.where(np.abs(moved) < _SMALLEST_NORMAL, 0, moved)
        return np.where(np.isfinite(array), moved, array)

    def _with_noise(self, step: Step) -> list[Array]:
        results, operands = step.results, list(step.operands)
        if step.kind in (Kind.SUM, Kind.PRODUCT, Kind.ACTIVATION, Kind.COMPOSITE):
            by_size = sorted(range(len(operands)), key=lambda n: operands[n].size)
            # One factor can carry the noise of both, which spares a pass over a model's weights.
            spares_one = step.kind is Kind.PRODUCT and len(operands) > 1
            for n in by_size[:-1] if spares_one else by_size:
                dtype = step.operand_dtypes[n]
                error = self._operand_error(step, dtype) * (math.sqrt(2) if spares_one else 1)
                operands[n] = self._moved(operands[n], dtype, error)
            results = step.again(operands)
        results = [self._rounded(step, *pair) for pair in zip(results, step.result_dtypes, strict=True)]
        if step.cancellation is not None and (dtype := step.result_dtypes[0]) in _ROUNDING:
            share = np.minimum(_ERROR_OF_A_STEP * _ROUNDING[dtype] * step.cancellation, _MOST_CANCELLED)
            results[0] = self._moved(results[0], dtype, np.nan_to_num(share))
        return results

    def _operand_error(self, step: Step, dtype: str) -> float:
        if dtype not in _ROUNDING:
            return 0
        error = _ROUNDING[dtype] * (1 if dtype in _HALVES else _ERROR_OF_A_STEP)
        multiplies = step.kind is Kind.PRODUCT or step.holds_products
        if multiplies and dtype in ("float32", "complex64") and self.hardware.products:
            error = 2 * _ROUNDING[self.hardware.products]
        rounding = self._rounding_of_the_sum(step, dtype)
        if step.kind is not Kind.COMPOSITE:
            return error + min(_DRIFT * rounding * math.sqrt(step.terms - 1), _MOST_DRIFT)
        # A norm's mean is off for all elements alike, which noise can cover only by being larger.
        return error + _inner_drift(step, dtype) + _bias(step.terms * rounding) / 2

    def _rounding_of_the_sum(self, step: Step, dtype: str) -> float:
        narrow = step.kind is Kind.SUM or (step.kind is Kind.PRODUCT and self.hardware.narrow_products)
        is_wide = dtype in _HALVES and not (narrow and step.result_dtypes[0] in _HALVES)
        return _ROUNDING["float32" if is_wide else dtype]

    def _rounded(self, step: Step, result: Array, dtype: str) -> Array:
        if dtype not in _ROUNDING:
            return result
        error = _error_of_a_step(dtype)
        if step.kind in (Kind.FUNCTION, Kind.COMPOSITE):
            error += _inner_drift(step, dtype)
        if (
            dtype == "float16"
            and step.kind is not Kind.CAST
            and all(np.isfinite(a).all() for a in step.operands)
        ):
            result = np.clip(result, -_LARGEST[dtype], _LARGEST[dtype])  # fused, it is float32 and goes on
        size = np.abs(result)
        if step.kind is Kind.ACTIVATION and step.operands:
            size = np.maximum(size, np.minimum(np.abs(step.operands[0]), 1))
        elif step.kind is Kind.CAST:
            size = np.where(result == step.operands[0], 0, size)
        elif step.exactly:  # 2 * 3 is 6 on any compiler, and floor(2 * 3) is not in doubt
            wide = np.result_type(result, np.longdouble if _ROUNDING[dtype] < 2**-24 else np.float64)
            size = np.where(result == step.exactly(*(a.astype(wide) for a in step.operands)), 0, size)
        return self._moved(result, dtype, error, size)

    def _with_bias(self, step: Step) -> list[Array]:
        """Terms of one sign round the same way again and again, and at last no longer change the sum."""
        dtype, (total, *others) = step.result_dtypes[0], step.results
        if step.kind is Kind.COMPOSITE and dtype in _HALVES and step.operands:  # a variance, a loss
            roundings = step.operands[0].size // max(total.size, 1) * _ROUNDING[dtype]
            operands = zip(step.operands, step.operand_dtypes, strict=True)
            total = step.again([self._moved(*pair, _bias(roundings)) for pair in operands])[0]
            one_sign = np.True_
        elif step.kind in (Kind.SUM, Kind.PRODUCT) and dtype in _ROUNDING:
            roundings = step.terms * self._rounding_of_the_sum(step, dtype)
            if _bias(roundings) < _NO_BIAS:
                return step.results
            one_sign = np.abs(total) > np.abs(step.again([np.abs(a) for a in step.operands])[0]) / 2
        else:
            return step.results
        factor = 1 + _bias(roundings) if self.direction > 0 else (1 - _bias(roundings)) / max(roundings, 1)
        return [np.where(one_sign, total * factor, total), *others]


def _error_of_a_step(dtype: str) -> float:
    return _ROUNDING.get(dtype, 0) * (_ERROR_OF_A_HALF_STEP if dtype in _HALVES else _ERROR_OF_A_STEP)


def _if_nearly_equal(step: Step) -> Array:
    """Noise parts equal values and never joins any, but a compiler may make x of x / 3 * 3."""
    assert step.exactly
    a, b = step.operands
    near = np.isclose(a, b, rtol=2 * _error_of_a_step(step.operand_dtypes[0]), atol=0)
    return np.where(near, step.exactly(0, 0), step.results[0])


def _inner_drift(step: Step, dtype: str) -> float:
    return min(_DRIFT * _ROUNDING[dtype] * math.sqrt(step.terms - 1), _MOST_INNER_DRIFT)


def _bias(roundings: float) -> float:
    """The share by which n equal terms can be off, given n times the size of a rounding."""
    return min(roundings / 4, _MOST_BIAS)


def _out_of_range(step: Step) -> Array:
    """Where a float does not fit what it is cast to. C leaves that undefined, and so do the frameworks."""
    value, dtype = step.operands[0].real, step.result_dtypes[0]
    if dtype in _LARGEST_FLOAT8:
        return np.abs(value) > _LARGEST_FLOAT8[dtype]
    if step.results[0].dtype.kind not in "iu":
        return np.False_
    limits, whole = np.iinfo(step.results[0].dtype), np.trunc(value.astype(float))
    return ~((whole >= limits.min) & (whole < limits.max + 1))
