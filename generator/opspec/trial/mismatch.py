"""Reads what a failed comparison printed."""

import re

from opspec.core.failure import Failure, Kind
from opspec.core.stage import Stage


def mismatch(text: str) -> Failure | None:
    if re.match(r"ValueError: zip\(\)|AssertionError: (?:shape|The values for attribute 'shape')", text):
        return Failure(Kind.SHAPE, Stage.COMPARE, "wrong shape", text)
    if re.match(r"AssertionError: (?:dtype|The values for attribute 'dtype')", text):
        return Failure(Kind.DTYPE, Stage.COMPARE, "wrong dtype", text)
    if not text.startswith("AssertionError"):
        return None
    nan = re.search(r"bsolute difference: nan|nan location mismatch|NaN in other", text)
    return Failure(Kind.VALUES, Stage.COMPARE, "NaN" if nan else "wrong values", text)
