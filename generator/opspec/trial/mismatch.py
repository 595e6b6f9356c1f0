"""Reads what a failed comparison printed, and what the review of it (inside/review.py) has ruled."""

import re
from typing import NamedTuple

from opspec.core.failure import Failure, Kind
from opspec.core.messages import gist
from opspec.core.script import Script
from opspec.core.stage import Stage
from opspec.trial.worker import Outcome

_NO_ERROR = "no error, but the reference raises"


class Ruling(NamedTuple):
    failure: Failure | None
    doubt: str | None = None  # why the trial cannot tell
    bypassed: str | None = None  # why a pass says nothing of the compiler


def reviewed(script: Script, outcome: Outcome, failure: Failure | None) -> Ruling:
    """`failure` is how the script itself ended."""
    if not failure and script.ended_early(outcome.output):
        return Ruling(None, doubt="the op's code ended the process before the trial was over")
    found = outcome.value.get("found") if outcome.value else None
    if not isinstance(found, dict) or (failure and not failure.kind.is_mismatch):
        return Ruling(failure)
    if found.get("wrong"):
        return Ruling(mismatch(f"AssertionError: {found['wrong']}"))
    if found.get("doubt"):
        return Ruling(failure, doubt=found["doubt"])
    return Ruling(None if found.get("reviewed") else failure, bypassed=found.get("bypassed"))


def mismatch(text: str) -> Failure | None:
    """A signature names no result, input or buffer, so that it stays the same as a case gets smaller."""
    if not (found := re.match(r"AssertionError: (.*)", text)):
        return None
    said = found[1]
    if said.startswith(_NO_ERROR):
        return Failure(Kind.RAISES, Stage.COMPARE, f"{_NO_ERROR}: {gist(said.removeprefix(_NO_ERROR))}", text)
    for kind in (Kind.SHAPE, Kind.DTYPE, Kind.ALIASING, Kind.STRIDES):
        if said.startswith(f"{kind} of ") or (kind is Kind.SHAPE and said.startswith("number of results")):
            return Failure(kind, Stage.COMPARE, f"wrong {kind}", text)
    if re.search(r"\b(?:in|of) (?:input \d|buffer )", said):
        return Failure(Kind.VALUES, Stage.COMPARE, "wrong change to an input or buffer", text)
    return Failure(Kind.VALUES, Stage.COMPARE, "NaN" if said.startswith("NaN") else "wrong values", text)
