"""Shapes as logs print them."""

import re
from typing import NamedTuple

from opspec.core.dtypes import DTYPES, parse_dtype
from opspec.core.errors import suggest

MAX_RANK = 16


class Shape(NamedTuple):
    dims: list[int | str]
    dtype: str | None = None
    layout: list[int] | None = None  # dimensions from outermost to innermost, unless row-major


def parse_shape(text: str) -> Shape:
    """Raises ValueError with the reason."""
    text = text.strip().replace("\u00d7", "x")
    if wrapped := re.fullmatch(r"(?:torch\.)?(?:Size|Shape|ShapedArray)\((.*)\)", text, re.I):
        text = wrapped[1]
    if listed := re.fullmatch(r"([\w.]*)[\[(]([^\[\]]*)[\])](?:\{([\d, ]*)(?::[^}]*)?\})?", text):
        order = [int(axis) for axis in re.findall(r"\d+", listed[3] or "")][::-1]  # HLO: minor to major
        dims = listed[2].strip().removesuffix(",").split(",") if listed[2].strip() else []
        return Shape(_sizes(dims), _dtype(listed[1]), order if order != sorted(order) else None)
    if tensor := re.fullmatch(r"tensor<([^,]*)(?:,.*)?>", text, re.I):
        text = tensor[1]
    elif "," in text:
        return Shape(_sizes(text.removesuffix(",").split(",")))
    *dims, last = re.split(r"(?<!comple)x|(?<=\d)\s*X", text)
    if parse_dtype(last) or re.fullmatch(r"[a-z]+\d+", last.strip()):
        return Shape(_sizes(dims), _dtype(last))
    return Shape(_sizes([*dims, last]))


def _sizes(parts: list[str]) -> list[int | str]:
    if len(parts) > MAX_RANK:
        raise ValueError(f"at most {MAX_RANK} dimensions are allowed")
    parts = [part.strip() for part in parts]
    return [int(part) if re.fullmatch(r"0|[1-9][0-9]{0,18}", part) else part for part in parts]


def _dtype(text: str) -> str | None:
    if text and not parse_dtype(text):
        raise ValueError(f"unknown dtype {text!r}; {suggest(text, [d.mlir for d in DTYPES.values()])}")
    return parse_dtype(text)
