"""A failed comparison in a log: of torch.testing, of numpy, or by PCC."""

import re
from dataclasses import replace

from opspec.core.dtypes import parse_dtype
from opspec.core.failure import Failure, Kind
from opspec.trial.mismatch import mismatch

_DIFFERS = re.compile(
    r"PCC|(?:Tensor-likes|Scalars|Arrays|Items) are not |Not equal to tol|Mismatched elements|close comparison failed"
    r"|values for attribute '|^AssertionError: (?:shape|dtype|aliasing|strides?|raises)\b"
)
_ASSERTS_CLOSE = re.compile(r"\bassert .*\b(?:allclose|array_equal|torch\.equal|isclose)\(")
_OF_THE_FORM = {
    r"\(shapes \(.*\) mismatch\)": Kind.SHAPE,
    r"\(dtypes .* mismatch\)": Kind.DTYPE,
    r"attribute 'stride": Kind.STRIDES,
}
_NUMBER = r"(\d+(?:\.\d+)?(?:e[-+]?\d+)?)"
_PASTED_LINES = 40  # a comparison that was pasted without its traceback is about this long


def mismatch_in(message: str, ending: list[str]) -> Failure | None:
    """`message` is the exception's, and empty if there is none. `ending` starts at its traceback."""
    last = "\n".join(ending[-_PASTED_LINES:])
    if not message or re.fullmatch(r"AssertionError:\s*", message):
        message = last if "Mismatched elements" in last else message
    asserted = message.startswith("AssertionError") and _ASSERTS_CLOSE.search(last)
    if not (_DIFFERS.search(message) or asserted):
        return None
    found = mismatch(f"AssertionError: {message.partition('AssertionError: ')[2] or message}")
    kinds = (kind for pattern, kind in _OF_THE_FORM.items() if re.search(pattern, message))
    return found and replace(found, kind=next(kinds, found.kind))


def tolerance(message: str) -> dict[str, float]:
    """The one that was not met."""
    if pcc := re.search(r"Required: pcc=(0?\.\d+|1)", message):
        return {"pcc": float(pcc[1])}
    patterns = {
        "rtol": rf"\brtol={_NUMBER}|[Rr]elative difference: .*\(up to {_NUMBER} allowed",
        "atol": rf"\batol={_NUMBER}|[Aa]bsolute difference: .*\(up to {_NUMBER} allowed",
    }
    found = {name: re.search(pattern, message) for name, pattern in patterns.items()}
    return {name: float(number[1] or number[2]) for name, number in found.items() if number}


def dtype_compared(message: str) -> str | None:
    """numpy prints it with the arrays, unless it is 64 bits wide."""
    found = re.search(r"(?:ACTUAL|x): +[Aa]rray\([^()]*dtype=(\w+)", message)
    return parse_dtype(found[1]) if found else None


def about_result(message: str) -> str | None:
    """What a comparison tells of the result's shape, which is a clue to the inputs'."""
    if not (count := re.search(r"Mismatched elements: (\d+) / (\d+)", message)):
        return None
    index = re.search(r"at index \(([\d, ]+?),?\)|^ \[([\d, ]+)\]: ", message, re.MULTILINE)
    rank = f", of rank {(index[1] or index[2]).count(',') + 1}," if index else ""
    return f"Drafted from a log, where the result{rank} differs in {count[1]} of its {count[2]} elements."
