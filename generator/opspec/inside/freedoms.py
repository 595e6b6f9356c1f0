"""Results that have several right forms: indices of ties, unsorted values, and vectors of either sign.

A `Freedom` brings any right form of one such result into the same form, so that it can still be checked.
For example, each index of a topk is replaced by the rank of the value that it points at.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

Array = Any
Noise = Callable[[tuple[int, ...]], Array]  # from -1 to 1

_LARGE_TIE = 5  # elements
_NOWHERE = -(1 << 60)  # the rank of an index that is out of range or repeated; no noise reaches it


class Freedom(NamedTuple):
    result: Array  # as the reference gave it
    settled: Callable[[Array], Array]  # of an array of that shape


@dataclass(frozen=True)
class Choice:
    """Of a step that picks elements of its operand. Its last result holds their indices."""

    axes: tuple[int, ...]  # along which it picks; an index counts through all of them
    distinct: bool = False  # whether it picks each element at most once
    unordered: bool = False

    def freedoms(self, operand: Array, results: list[Array]) -> list[Freedom]:
        *values, indices = results
        found = [Freedom(indices, partial(self._ranks_pointed_at, _ranks(operand)))]
        return found + [Freedom(a, partial(np.sort, axis=self.axes[0])) for a in values if self.unordered]

    def otherwise(
        self, operand: Array, results: list[Array], again: Callable[[list[Array]], list[Array]], noise: Noise
    ) -> list[Array]:
        # Ranks are 1 apart, so this reorders equal values only.
        results = [*results[:-1], again([_ranks(operand) + noise(operand.shape) / 3])[-1]]
        if not self.unordered:
            return results
        order = np.argsort(noise((results[0].shape[self.axes[0]],)))
        return [np.take(result, order, self.axes[0]) for result in results]

    def in_large_ties(self, operand: Array, indices: Array) -> Array:
        """The elements that equal a picked one, where they are too many for variants to pick each."""
        ranks, last = _ranks(operand), range(-len(self.axes), 0)
        moved, picked = np.moveaxis(ranks, self.axes, last), self._ranks_pointed_at(ranks, indices)
        rows = np.arange(len(picked))[:, None] * ranks.size  # keeps the ranks of each row apart
        keys = moved.reshape(len(picked), -1) + rows
        tied, counts = np.unique(keys, return_counts=True)
        found = np.isin(keys, np.intersect1d(tied[counts >= _LARGE_TIE], picked + rows))
        return np.moveaxis(found.reshape(moved.shape), last, self.axes)

    def _ranks_pointed_at(self, ranks: Array, indices: Array) -> Array:
        last = range(-len(self.axes), 0)
        length = math.prod(ranks.shape[axis] for axis in self.axes)
        rows = np.moveaxis(ranks, self.axes, last).reshape(-1, length)
        picks = np.moveaxis(indices, self.axes, last) if indices.ndim == ranks.ndim else indices
        picks = picks.reshape(len(rows), -1).astype(np.int64)
        valid = (picks >= 0) & (picks < length)
        if self.distinct:
            valid &= (np.diff(np.sort(picks)) != 0).all(axis=-1, keepdims=True)
        pointed = np.where(valid, np.take_along_axis(rows, picks.clip(0, length - 1), -1), _NOWHERE)
        return np.sort(pointed) if self.unordered else pointed


def _ranks(values: Array) -> Array:
    """0 for the smallest value, 1 for the next, and the same for equal ones."""
    return np.unique(values, return_inverse=True)[1].reshape(values.shape)


@dataclass(frozen=True)
class Signs:
    """Of a decomposition: a vector may change its sign, if its partner in the other factor does."""

    columns: int | None = None  # which result holds vectors as columns
    rows: int | None = None  # and which as rows
    unordered: int | None = None  # which one holds eigenvalues in no set order; the vectors then follow them

    def freedoms(self, operand: Array, results: list[Array]) -> list[Freedom]:
        if self.unordered is not None:
            return [Freedom(results[self.unordered], _by_value)]
        return [
            Freedom(results[n], partial(_facing, results[n], along)) for n, along in self._factors(results)
        ]

    def otherwise(self, results: list[Array], noise: Noise) -> list[Array]:
        results = list(results)
        if self.unordered is not None:
            order = np.argsort(noise(results[self.unordered].shape[-1:]))
            return [a[..., order] if n == self.unordered else a * np.nan for n, a in enumerate(results)]
        if not (factors := self._factors(results)):
            return results
        # Of a full decomposition, the vectors beyond the shorter side are any that complete the basis.
        count = min(min(results[n].shape[-2:]) for n, _ in factors)
        drawn = noise((*results[factors[0][0]].shape[:-2], 1, count))
        signs = np.exp(1j * np.pi * drawn) if np.iscomplexobj(results[factors[0][0]]) else np.sign(drawn)
        for n, along in factors:
            vectors = np.swapaxes(results[n], along, -2).copy()
            vectors[..., :count] *= signs if along == -2 else signs.conj()
            vectors[..., count:] *= np.nan if vectors.shape[-1] > count and vectors[..., count:].any() else 1
            results[n] = np.swapaxes(vectors, along, -2)
        return results

    def _factors(self, results: list[Array]) -> list[tuple[int, int]]:
        """Each result that holds vectors, and the axis along which they run."""
        places = [(n, along) for n, along in ((self.columns, -2), (self.rows, -1)) if n is not None]
        return [
            (n, along) for n, along in places if n < len(results) and results[n].ndim > 1 and results[n].size
        ]


def _facing(model: Array, along: int, vectors: Array) -> Array:
    """The vectors, each with the sign that brings it nearest to the model's."""
    overlap = np.sum(model * vectors.conj(), along, keepdims=True)
    return vectors * np.where(np.abs(overlap) > 0, overlap / np.abs(overlap), 1)


def _by_value(values: Array) -> Array:
    # The two of a conjugate pair differ in their real parts by rounding only, so those cannot order them.
    return np.take_along_axis(values, np.argsort(values.real + 0.37 * values.imag), -1)
