"""Asks the framework whether a case is valid, and how large its parameters and results are."""

import math
import re
from dataclasses import replace
from typing import NamedTuple

from opspec.backends import scripts
from opspec.backends.registry import target_of
from opspec.core.case import Case
from opspec.core.hooks import hook
from opspec.core.observation import Obstacle
from opspec.core.verdict import Verdict
from opspec.inside import jax_hooks, torch_hooks
from opspec.trial.lab import Lab
from opspec.trial.observe import observe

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
    # A target that is the reference has just run the case on the CPU, whatever its size.
    most = math.inf if target_of(case).is_the_reference else _AFFORDABLE
    limit = most if thorough else 0 if case.module_path else _CHEAP
    if case.framework == "jax" or elements > limit:  # tracing makes every check that running does
        return found
    eager = _ask(lab, case, abstract=False)
    return eager if isinstance(eager, Obstacle) and eager.verdict is Verdict.INVALID else found


def _ask(lab: Lab, case: Case, abstract: bool) -> Measure | Obstacle:
    script = scripts.reference_only(case, abstract)
    answer = scripts.query(
        lab, script, hook(torch_hooks.measure if case.framework == "torch" else jax_hooks.measure)
    )
    if answer.value:
        return Measure(**answer.value)
    return observe(script, answer.outcome).obstacle or Obstacle(
        Verdict.INCONCLUSIVE, "the reference did not finish"
    )
