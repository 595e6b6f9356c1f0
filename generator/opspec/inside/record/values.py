"""The values of inputs: the real ones in files, and a description that gives others like them."""

from __future__ import annotations

import math
import os
import tempfile
from typing import Any

import numpy as np

DTYPES = {
    "bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "float8_e4m3fn",
    "float8_e5m2", "bfloat16", "float16", "float32", "float64", "complex64", "complex128",
}  # fmt: skip
SAMPLE = 4096  # elements: enough for a mean and a spread to two digits, and no time for a large weight
_LARGEST_BOUND = 2**63 - 1  # of what torch and numpy can draw


def new_file(folder: str, suffix: str) -> str:
    descriptor, path = tempfile.mkstemp(suffix, "values-", folder)
    os.close(descriptor)
    return path


def save(array: Any, folder: str) -> str:
    path = new_file(folder, ".npy")
    np.save(path, array)
    return path


def stride_for_sample(size: int) -> int:
    """Odd, so that the sample does not stay in one column of a table."""
    return size // SAMPLE | 1


def resembling(array: Any) -> dict[str, Any] | None:
    """For a spec's `values`. What an op may rely on is kept: the range of indices, the sign of a variance."""
    flat = array.reshape(-1)
    if not flat.size or flat.dtype.kind == "c":
        return None
    if flat.dtype.kind in "biu":
        low, high = int(flat.min()), int(flat.max())
        if low == high:
            return {"constant": flat[0].item()}
        return {"integers": {"low": min(low, _LARGEST_BOUND - 1), "high": min(high + 1, _LARGEST_BOUND)}}
    sample = flat[:: stride_for_sample(flat.size)].astype(np.float64)
    if (sample == sample[0]).all():
        return {"constant": float(sample[0])}
    if not (sample := sample[np.isfinite(sample)]).size:
        return None
    with np.errstate(all="ignore"):
        if sample.min() >= 0:
            return {"uniform": {"low": _rounded(sample.min()), "high": _rounded(sample.max())}}
        mean, spread = sample.mean(), sample.std()
    if not math.isfinite(spread):
        return None
    return {"normal": {"mean": _rounded(mean) if abs(mean) > spread / 4 else 0, "std": _rounded(spread)}}


def _rounded(value: float) -> float:
    return float(f"{value:.2g}")
