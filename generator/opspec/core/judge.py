"""From an observation and an expectation to a verdict."""

import re

from opspec.core.case import Expect
from opspec.core.failure import Failure, Kind
from opspec.core.messages import UNREACHABLE, gist, mask, signature_of
from opspec.core.observation import Observation
from opspec.core.verdict import Verdict

# Errors that only the compiler gives. Any other may need a real run to show.
_OF_THE_COMPILER = re.compile(r"'\w+\.\w+' op|failed to legalize|failed validation|error: ")


def matches(expect: Expect, failure: Failure) -> bool:
    text = failure.text
    return not expect.passes and all(
        [
            not expect.error or _has_error(failure, expect.error),
            not expect.regex or re.search(expect.regex, text),
            not expect.signal or expect.signal == failure.signal,
            not expect.mismatch or expect.mismatch == failure.kind,
            not expect.timeout or failure.kind is Kind.TIMEOUT,
        ]
    )


def _has_error(failure: Failure, pasted: str) -> bool:
    if (place := UNREACHABLE.fullmatch(pasted.strip())) and place["line"]:
        # Pasted without its message, an abort has only its line to tell it from others in that file.
        return any(found.groups() == place.groups() for found in UNREACHABLE.finditer(failure.text))
    if failure.text and signature_of(pasted) == failure.signature:
        return True
    return _contains(mask(failure.text), gist(pasted))


def _contains(text: str, fragment: str) -> bool:
    """A fragment that ends in `L1` or `f32` is not found in `L10` or `bf32`."""
    start = r"(?<![a-z])" if re.match(r"[fi]\d", fragment) else ""
    return bool(re.search(start + re.escape(fragment) + (r"(?!\d)" if fragment[-1:].isdigit() else ""), text))


def judge(expect: Expect, seen: Observation) -> tuple[Verdict, str]:
    """The verdict, and its reason if it needs one."""
    if seen.obstacle:
        return seen.obstacle
    if seen.failure:
        return (Verdict.REPRODUCED if matches(expect, seen.failure) else Verdict.DIFFERENT), seen.aside
    if not seen.untested:
        return Verdict.PASSED, ""
    of_compiler = expect.has_text and _OF_THE_COMPILER.search(expect.error or expect.regex or "")
    verdict = Verdict.PASSED if expect.passes or of_compiler else Verdict.INCONCLUSIVE
    return verdict, "; ".join(filter(None, ["it compiles", seen.aside, seen.untested]))
