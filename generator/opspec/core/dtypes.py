"""Dtypes in every usual spelling."""

import re
from typing import NamedTuple


class DType(NamedTuple):
    mlir: str
    size: int
    rtol: float  # well above the rounding of a few ops, well below a wrong index or a missed term


DTYPES = {
    "bool": DType("i1", 1, 0),
    **{f"int{bits}": DType(f"i{bits}", bits // 8, 0) for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": DType(f"ui{bits}", bits // 8, 0) for bits in (8, 16, 32, 64)},
    "float8_e4m3fn": DType("f8E4M3FN", 1, 0.25),
    "float8_e5m2": DType("f8E5M2", 1, 0.5),
    "bfloat16": DType("bf16", 2, 0.03),
    "float16": DType("f16", 2, 0.005),
    "float32": DType("f32", 4, 1e-4),
    "float64": DType("f64", 8, 1e-8),
    "complex64": DType("complex<f32>", 8, 1e-4),
    "complex128": DType("complex<f64>", 16, 1e-8),
}
_SPELLINGS = {
    **{name: name for name in DTYPES},
    **{dtype.mlir.lower(): name for name, dtype in DTYPES.items()},
    **{f"{short}{bits}": f"int{bits}" for short in ("s", "si") for bits in (8, 16, 32, 64)},
    **{f"u{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
    **{f"fp{bits}": f"float{bits}" for bits in (16, 32, 64)},
    **{"pred": "bool", "bool_": "bool", "b8": "bool", "c64": "complex64", "c128": "complex128"},
    **{"half": "float16", "float": "float32", "double": "float64", "cfloat": "complex64"},
    **{"short": "int16", "int": "int32", "long": "int64"},
}


def parse_dtype(text: str) -> str | None:
    return _SPELLINGS.get(re.sub(r"^(?:torch|jnp|np|numpy|jax\.numpy|ml_dtypes)\.", "", text.strip().lower()))


def is_inexact(dtype: str) -> bool:
    return DTYPES[dtype].rtol > 0


def is_float(dtype: str) -> bool:
    return "float" in dtype
