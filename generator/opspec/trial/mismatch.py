"""Reads what a failed comparison printed, and what the review of it (inside/review.py) has ruled."""

import re
from typing import NamedTuple

from opspec.core.failure import Failure, Kind
from opspec.core.script import Script
from opspec.core.stage import Stage
from opspec.trial.worker import Outcome


class Ruling(NamedTuple):
    failure: Failure | None
    doubt: str | None = None  # why the trial cannot tell
    bypassed: str | None = None  # why a pass says nothing of the compiler


def reviewed(script: Script, outcome: Outcome, failure: Failure | None) -> Ruling:
    """`failure` is how the script itself ended."""
    found = outcome.value.get("found") if outcome.value else None
    if not failure:
        return Ruling(None, bypassed=found)
    return Ruling(failure, doubt=found if failure.kind.is_mismatch else None)


def mismatch(text: str) -> Failure | None:
    if re.match(r"ValueError: zip\(\)|AssertionError: (?:shape|The values for attribute 'shape')", text):
        return Failure(Kind.SHAPE, Stage.COMPARE, "wrong shape", text)
    if re.match(r"AssertionError: (?:dtype|The values for attribute 'dtype')", text):
        return Failure(Kind.DTYPE, Stage.COMPARE, "wrong dtype", text)
    if not text.startswith("AssertionError"):
        return None
    nan = re.search(r"bsolute difference: nan|nan location mismatch|NaN in other", text)
    return Failure(Kind.VALUES, Stage.COMPARE, "NaN" if nan else "wrong values", text)
