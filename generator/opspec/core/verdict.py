"""Verdicts, and the exit codes that follow from them."""

from collections.abc import Iterable
from enum import StrEnum


class Verdict(StrEnum):
    REPRODUCED = "reproduced"
    PASSED = "passed"
    DIFFERENT = "different"
    INCONCLUSIVE = "inconclusive"
    INVALID = "invalid"
    UNAVAILABLE = "unavailable"

    def exit_code(self, expects_pass: bool) -> int:
        if self is (Verdict.PASSED if expects_pass else Verdict.REPRODUCED):
            return 0
        return {Verdict.INVALID: 2, Verdict.UNAVAILABLE: 2, Verdict.INCONCLUSIVE: 3}.get(self, 1)


def worst(codes: Iterable[int]) -> int:
    return max(codes, key=[0, 3, 1, 2].index, default=0)
