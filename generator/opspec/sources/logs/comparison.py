"""A failed comparison in a log: of torch.testing, of numpy, or by PCC."""

import re
from dataclasses import replace

from opspec.core.failure import Failure, Kind
from opspec.trial.mismatch import mismatch

_DIFFERS = re.compile(
    r"PCC|(?:Tensor-likes|Scalars|Arrays|Items) are not |Not equal to tol|Mismatched elements"
    r"|close comparison failed|values for attribute '"
    r"|^AssertionError: (?:shape|dtype|aliasing|strides|number of results|NaN in other|no error, but)\b"
)
_ASSERTS_CLOSE = re.compile(r"\bassert .*\b(?:allclose|array_equal|torch\.equal|isclose)\(")
_OF_THE_FORM = {
    r"\(shapes \(.*\) mismatch\)|attribute 'shape'": Kind.SHAPE,
    r"\(dtypes .* mismatch\)|attribute 'dtype'": Kind.DTYPE,
    r"attribute 'stride": Kind.STRIDES,
}
_NUMBER = r"(\d+(?:\.\d+)?(?:e[-+]?\d+)?)"
_SMALL = 1e-3  # a difference below this may be within opspec's own tolerance for float32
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
    """The one that was not met, where it matters.

    opspec's own finds a large difference too, and tells it from rounding. A tolerance in the spec ends that.
    """
    if pcc := re.search(r"Required: pcc=(0?\.\d+|1)", message):
        return {"pcc": float(pcc[1])}
    largest = re.search(rf"[Aa]bsolute difference[^:\n]*: {_NUMBER}", message)
    if not largest or float(largest[1]) > _SMALL:
        return {}
    patterns = {
        "rtol": rf"\brtol={_NUMBER}|[Rr]elative difference: .*\(up to {_NUMBER} allowed",
        "atol": rf"\batol={_NUMBER}|[Aa]bsolute difference: .*\(up to {_NUMBER} allowed",
    }
    found = {name: re.search(pattern, message) for name, pattern in patterns.items()}
    return {name: float(number[1] or number[2]) for name, number in found.items() if number}


def about_result(message: str) -> str | None:
    """What a comparison tells of the result's shape, which is a clue to the inputs'."""
    if not (count := re.search(r"Mismatched elements: (\d+) / (\d+)", message)):
        return None
    index = re.search(r"at index \(([\d, ]+?),?\)|^ \[([\d, ]+)\]: ", message, re.MULTILINE)
    rank = f", of rank {(index[1] or index[2]).count(',') + 1}," if index else ""
    return f"Drafted from a log, where the result{rank} differs in {count[1]} of its {count[2]} elements."
