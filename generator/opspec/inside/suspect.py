"""A result that differs from the reference's, and how much of that the variants explain."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .freedoms import Freedom

Array = Any

_HUGE = 1e36
_MARGIN = 3  # a few draws do not reach the tails of the noise, so this many times their reach is added
_GROSS = 0.25  # a difference above this share of the values is more than a reader would call rounding
# Near zero, rounding is measured against the typical value. So that no element of a smaller scale hides
# there, it must also stay within this share of its own value, or within this many times its own noise.
_SHARE_NEAR_ZERO, _NOISE_NEAR_ZERO = 0.1, 64
_FLUSHED = 2.0**-126  # below the smallest normal float32, any value may become zero
# The smallest float16 numbers are 2**-24 apart, which can be half of their value. This allows two roundings.
_FLOAT16_EPS, _FLOAT16_GRAIN = 2.0**-10, 2.0**-23


class Suspect:
    def __init__(self, name: str, got: Array, want: Array, rtol: float, typical: float, eps: float) -> None:
        """`rtol` is the share of a value, or of the typical one, by which it may differ in any case."""
        self._grain = _FLOAT16_GRAIN if eps == _FLOAT16_EPS else _FLUSHED
        self.name, self._rtol, self._typical = name, rtol, typical
        self.freedom: Freedom | None = None
        self._as_given = got, want
        self._start(got, want)

    def _start(self, got: Array, want: Array) -> None:
        self.got, self.want = np.asarray(got, order="C"), np.asarray(want, order="C")
        self.is_exact = got.dtype.kind in "biu" and want.dtype.kind in "biu"
        self.forgave_gross = False
        self._open = np.flatnonzero(differs(got, want, self._rtol))  # the elements not yet explained
        sizes = (np.abs(a.ravel()[self._open].astype(complex)).max(initial=0) for a in (got, want))
        self._is_too_large_for_floats = self.is_exact and max(sizes) >= 2**53
        self._low = self._high = self._parts(want)
        self._reach = np.zeros(self._low.shape)
        self._settle()

    @property
    def unexplained(self) -> int:
        return len(self._open)

    def take(self, freedoms: list[Freedom], result: Array) -> None:
        """Finds the step whose result this is, where `result` is what the run with these freedoms gave."""
        for freedom in freedoms:
            if result.size and np.array_equal(freedom.result.ravel(), result.ravel(), equal_nan=True):
                self.freedom = freedom
                self._start(*map(self._settled, self._as_given))
                return

    def allow(self, variant: Array, origin: Array = None, is_extreme: bool = False) -> None:
        """Widens what counts as right. With `origin`, only the variant's distance from that is taken."""
        if variant.shape != self._as_given[1].shape:
            return
        values, want = self._parts(self._settled(variant)), self._parts(self.want)
        if origin is not None:
            start = self._parts(self._settled(origin))
            moved = want + np.where(np.isfinite(values - start), values - start, 0)
            values = np.where(np.isnan(values) == np.isnan(start), moved, np.nan)
        # Between a number and NaN lies anything.
        anything = np.isnan(values) != np.isnan(want)
        self._low = np.where(anything, -np.inf, np.fmin(self._low, values))
        self._high = np.where(anything, np.inf, np.fmax(self._high, values))
        distance = np.nan_to_num(np.abs(values - want), nan=0, posinf=0) * (not is_extreme)
        self._reach = np.where(anything, np.inf, np.maximum(self._reach, distance))
        self._settle()

    def _settle(self) -> None:
        got, size = self._parts(self.got), np.abs(self.want.ravel()[self._open, None].astype(complex))
        size = np.nan_to_num(size, nan=0, posinf=0)
        slack = _MARGIN * self._reach
        if not self.is_exact and self._rtol:
            own = _SHARE_NEAR_ZERO * size + _NOISE_NEAR_ZERO * self._reach
            tolerance = self._rtol * size + np.minimum(self._rtol * self._typical, own) + self._grain
            slack = np.maximum(slack, tolerance)
        within = (self._low - slack <= got) & (got <= self._high + slack)
        explained = (within | np.isinf(self._reach) | _same(got, self._parts(self.want))).all(axis=-1)
        distance = np.abs(got - self._parts(self.want))
        gross = ~(distance <= (0 if self.is_exact else _GROSS * np.maximum(size, self._typical) + _FLUSHED))
        self.forgave_gross |= bool(gross[explained].any())
        self._open, self._reach = self._open[~explained], self._reach[~explained]
        self._low, self._high = self._low[~explained], self._high[~explained]

    def complaint(self, check: Callable[[str, Array, Array], None] | None) -> str | None:
        """What is still wrong: any element, or what `check` says once the explained ones are put right."""
        if not self.unexplained:
            return None
        if check and not (self.freedom and self.is_exact):
            try:
                forgiven = self.want.astype(np.result_type(self.got, self.want)).ravel()
                forgiven[self._open] = self.got.ravel()[self._open]
                forgiven = forgiven.reshape(self.want.shape)
                return check(self.name, forgiven, self.want)
            except AssertionError as error:
                return str(error)
        got, want = self.got.ravel()[self._open], self.want.ravel()[self._open]
        count = f"{self.name}: {self.unexplained} of {self.want.size}"
        if self.freedom and self.is_exact:
            return f"Mismatched elements in {count} indices are repeated or point at other values"
        overflow = "" if (np.abs([got, want]) < _HUGE).any() else ", where both are huge or not finite"
        if (np.isnan(got) != np.isnan(want)).any():
            return f"NaN in other places of {self.name}{overflow}"
        return f"Mismatched elements in {count}, such as {got[:3]} for {want[:3]}{overflow}"

    def _settled(self, array: Array) -> Array:
        return self.freedom.settled(array.reshape(self.freedom.result.shape)) if self.freedom else array

    def _parts(self, array: Array) -> Array:
        """The open elements as real numbers, one row each."""
        values = array.ravel()[self._open]
        if self._is_too_large_for_floats:  # then as distances from the reference
            values = values.astype(object) - self.want.ravel()[self._open].astype(object)
        if np.iscomplexobj(self.got) or np.iscomplexobj(self.want):
            return np.stack([values.real, values.imag], -1).astype(float)
        return values.astype(float)[:, None]


def differs(got: Array, want: Array, rtol: float) -> Array:
    """Where, by more than this share of the value itself. Integers must be equal."""
    if got.dtype.kind in "biu" and want.dtype.kind in "biu":
        return got != want
    return ~np.isclose(got, want, rtol, 0, equal_nan=True)


def _same(a: Array, b: Array) -> Array:
    return (a == b) | ((a != a) & (b != b))
