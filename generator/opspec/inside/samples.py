"""What the readers of torch's and jax's catalogues share: a choice of samples, and their values."""

from __future__ import annotations

import contextlib
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from .record.listing import Input, Listing, Unwritable
from .record.values import resembling

T = TypeVar("T")

_MOST_LITERAL = 400  # elements that are written into a spec; torch's usual samples have up to 20 x 20
_NO_ACCIDENT = 8  # elements; fewer may be sorted or symmetric by chance


class Sample(NamedTuple):
    listing: Listing  # its inputs have no values yet
    arrays: dict[int, Any]  # by the input's number


def spread(items: Sequence[T], most: int) -> list[T]:
    """Evenly spaced, since a catalogue lists similar samples side by side."""
    count = min(len(items), most)
    return [items[n * len(items) // count] for n in range(count)]


def with_values(samples: Sequence[Sample], kept: Sequence[str] = ()) -> list[str]:
    """The distinct listings of one op, as JSON. The inputs that are named in `kept` keep their values.

    An argument is judged by all samples together: they show its range, and whether it has an order
    that the op relies on, as the boundaries of `searchsorted` do.
    """
    arrays: dict[str, list[Any]] = defaultdict(list)
    for listing, own in samples:
        for number, item in listing.inputs.items():
            arrays[_argument(item)].append(own[number])
    floats = {name: found for name, found in arrays.items() if found[0].dtype.kind == "f"}
    ranges = {
        name: _range(found)
        for name, found in floats.items()
        if name.partition(":")[0] not in kept and not any(map(_has_structure, found))
    }

    def values(item: Input, array: Any) -> dict[str, Any] | None:
        if _argument(item) in ranges:
            return ranges[_argument(item)]
        if array.dtype.kind in "iuf" and 0 < array.size <= _MOST_LITERAL:
            return {"literal": array.tolist()}
        if array.size and array.dtype.kind == "f":
            raise Unwritable("its values matter, and are too many")
        return resembling(array)

    written = []
    for listing, own in samples:
        with contextlib.suppress(Unwritable):
            for number, item in listing.inputs.items():
                item.entry.update({"values": found} if (found := values(item, own[number])) else {})
            _end_in_an_expression(listing)
            written.append(listing.to_json())
    return list(dict.fromkeys(written))


def _end_in_an_expression(listing: Listing) -> None:
    """`x.sum()`, in place of `h = x.sum()` and `h`."""
    if listing.steps and listing.results == [f"${number}" for number in listing.steps[-1].writes]:
        listing.results = [listing.steps.pop().code]


def _argument(item: Input) -> str:
    return f"{item.name}: {item.entry['dtype']}"


def _range(arrays: list[Any]) -> dict[str, Any] | None:
    flat = np.concatenate([array[np.isfinite(array)] for array in arrays])
    if not flat.size:
        return None
    # A few extreme samples must not stretch the range for all.
    low, high = (float(f"{end:.3g}") for end in np.quantile(flat.astype(np.float64), [0.02, 0.98]))
    return {"uniform": {"low": low, "high": high}} if low < high else {"constant": low}


def _has_structure(array: Any) -> bool:
    """Sorted rows, or symmetric or triangular matrices."""
    if array.size < _NO_ACCIDENT or len(np.unique(array)) < _NO_ACCIDENT // 2:
        return False
    if array.shape[-1] > 2 and (array[..., 1:] >= array[..., :-1]).all():
        return True
    if array.ndim < 2 or not array.shape[-1] == array.shape[-2] > 2:
        return False
    forms = array.swapaxes(-1, -2), np.tril(array), np.triu(array)
    return any(np.allclose(array, form) for form in forms)
