"""Asks the framework whether a case is valid, and how large its parameters and results are."""

import math
import re
from dataclasses import replace
from typing import NamedTuple

from opspec.case.model import Case
from opspec.jobs.lab import Lab
from opspec.render import targets
from opspec.verdict.observation import Obstacle, observe

_CHEAP = 1 << 16  # elements; an op this small runs on the CPU as fast as on shapes alone
_AFFORDABLE = 1 << 24
_NEEDS_VALUES = re.compile(r"\b[Mm]eta\b|data.dependent|NotImplemented|Concretization|NonConcrete|Tracer")


class Measure(NamedTuple):
    parameters: int
    outputs: list[list[int]]


UNMEASURED = Measure(0, [[]])  # valid as far as is known, and taken to give one number


def measure(lab: Lab, case: Case, thorough: bool = False) -> Measure | Obstacle:
    """On shapes alone, which filters; then on the CPU, which decides, if the case is small enough."""
    case = replace(case, reference=None)
    found = _ask(lab, case, abstract=True)
    elements = sum(item.size for item in case.inputs)
    if isinstance(found, Obstacle):
        if not _NEEDS_VALUES.search(found.reason):
            return found
        return _ask(lab, case, abstract=False) if elements <= _AFFORDABLE else UNMEASURED
    elements += found.parameters + sum(map(math.prod, found.outputs))
    limit = _AFFORDABLE if thorough else 0 if case.module_path else _CHEAP
    if case.framework == "jax" or elements > limit:  # tracing makes every check that running does
        return found
    eager = _ask(lab, case, abstract=False)
    return eager if isinstance(eager, Obstacle) and eager.verdict == "invalid" else found


def _ask(lab: Lab, case: Case, abstract: bool) -> Measure | Obstacle:
    script = targets.reference_only(case, abstract)
    outcome = lab.query(script, {"passed": (f"{case.framework}_hooks.measure", {})})
    if not outcome.status:
        return Measure(**outcome.value["found"])
    return observe(script, outcome).obstacle or Obstacle("inconclusive", "the reference did not finish")
