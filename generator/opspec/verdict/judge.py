"""From an observation and an expectation to a verdict."""

import re
from collections.abc import Iterable

from opspec.case.model import Expect
from opspec.messages import gist, mask
from opspec.verdict.failure import Failure
from opspec.verdict.observation import Observation

# Errors that only the compiler gives. Any other may need a card to show.
_OF_THE_COMPILER = re.compile(
    r"'(?:ttir|ttnn|stablehlo|sdy)\.\w+' op|failed to legalize|failed validation|error: "
)
_NO_CARD = "no card was used, so numerics, hangs and crashes on the device could not show"


def matches(expect: Expect, failure: Failure) -> bool:
    text = failure.text
    return not expect.passes and all(
        [
            not expect.error or _contains(mask(text), gist(expect.error)),
            not expect.regex or re.search(expect.regex, text),
            not expect.signal or expect.signal == failure.signal,
            not expect.mismatch or expect.mismatch == failure.kind,
            not expect.timeout or failure.kind == "timeout",
        ]
    )


def _contains(text: str, fragment: str) -> bool:
    """A fragment that ends in `L1` or `f32` is not found in `L10` or `bf32`."""
    start = r"(?<![a-z])" if re.match(r"[fi]\d", fragment) else ""
    return bool(re.search(start + re.escape(fragment) + (r"(?!\d)" if fragment[-1].isdigit() else ""), text))


def judge(expect: Expect, seen: Observation) -> tuple[str, str]:
    """The verdict, and its reason if it needs one."""
    if seen.obstacle:
        return seen.obstacle
    if seen.failure:
        return ("reproduced" if matches(expect, seen.failure) else "different"), seen.aside
    if seen.without_card:
        reason = "; ".join(filter(None, ["it compiles", seen.aside, _NO_CARD]))
    elif seen.ran_on.endswith(":compile-only"):
        reason = "it compiles; a module that returns a tuple is not run, so set op.flatten_tuples"
    else:
        return "passed", ""
    of_compiler = expect.has_text and _OF_THE_COMPILER.search(expect.error or expect.regex or "")
    return ("passed" if expect.passes or of_compiler else "inconclusive"), reason


def exit_code(expect: Expect, verdict: str) -> int:
    if verdict == ("passed" if expect.passes else "reproduced"):
        return 0
    return {"invalid": 2, "unavailable": 2, "inconclusive": 3}.get(verdict, 1)


def worst(codes: Iterable[int]) -> int:
    return max(codes, key=[0, 3, 1, 2].index, default=0)
