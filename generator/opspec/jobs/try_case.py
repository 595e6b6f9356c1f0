"""Runs one case of a campaign, and sets aside the failures that are no fault of the compiler."""

import math
import re
from dataclasses import replace

from opspec.backends import ir
from opspec.core.case import Case, bind
from opspec.core.errors import OpspecError
from opspec.core.failure import Failure, Kind
from opspec.core.observation import Observation, Obstacle
from opspec.core.verdict import Verdict
from opspec.jobs.campaign import FELL_BACK, Drawn
from opspec.jobs.causes import traits_of
from opspec.jobs.changes import UNDOINGS, flattened

_LAPACK = re.compile(r"\blapack_\w+")  # jax calls it on the CPU, and no other compiler is meant to
_BYPASSED = re.compile(rf"on the CPU instead|to eager mode|found no graph|{_LAPACK.pattern}")
_OPEN_VALUES = Obstacle(Verdict.INCONCLUSIVE, "the catalogue says that its values may differ between devices")
_OVERFLOW = Obstacle(Verdict.INCONCLUSIVE, "with such values, the order of operations decides what is finite")
_NEAR_OVERFLOW = 1e37  # float32 cannot hold the sum of a few dozen of these


def label_of(seen: Observation) -> str:
    if not seen.obstacle:
        return "failed" if seen.failure else "passed"
    return FELL_BACK if _BYPASSED.search(seen.obstacle.reason) else str(seen.obstacle.verdict)


def try_case(drawn: Drawn) -> tuple[Drawn, Observation]:
    """A failing case of a catalogue may come back plainer."""
    seen = drawn.experiment.observe(drawn.spec)
    if seen.finding:
        seen = drawn.experiment.with_validity(drawn.spec, seen)
    if not (failure := seen.finding) or drawn.subjects[0].spec:
        return drawn, seen
    if drawn.leaves_values_open and failure.kind is Kind.VALUES:
        return drawn, replace(seen, obstacle=_OPEN_VALUES)
    if failure.kind is Kind.VALUES and _depends_on_order(bind(drawn.spec), failure):
        return drawn, replace(seen, obstacle=_OVERFLOW)
    if "custom_call" in failure.text and (call := _lapack_call(drawn)):
        return drawn, replace(seen, obstacle=Obstacle(Verdict.INCONCLUSIVE, f"jax leaves it to {call}"))
    return (drawn, seen) if failure.has_message or failure.kind is Kind.TIMEOUT else _plainest(drawn, seen)


def _depends_on_order(case: Case, failure: Failure) -> bool:
    """`inf * (a + b)` is inf where `inf * a + inf * b` is NaN, and a sum of extremes may overflow or not."""
    written = [item.values for item in case.tensors if item.fill in ("literal", "constant")]
    sizes = [abs(value) for value in flattened(written)]
    if any(_NEAR_OVERFLOW <= size < math.inf for size in sizes):
        return bool(re.search(r"NaN|\binf\b", failure.headline))
    return math.inf in sizes and "the other is infinite" in failure.text


def _plainest(drawn: Drawn, seen: Observation) -> tuple[Drawn, Observation]:
    """A symptom's cause is told by the case's traits, so those that it does not need must go."""
    assert seen.finding
    symptom = seen.finding.kind, seen.finding.signal  # "NaN" and "wrong values" may well be one bug
    for kind, undo in UNDOINGS.items():
        if kind in drawn.kinds and traits_of(bind(spec := undo(drawn.spec))) != traits_of(bind(drawn.spec)):
            plainer = drawn.experiment.observe(spec)
            if plainer.finding and (plainer.finding.kind, plainer.finding.signal) == symptom:
                drawn, seen = replace(drawn, spec=spec, kinds=[k for k in drawn.kinds if k != kind]), plainer
    return drawn, seen


def _lapack_call(drawn: Drawn) -> str | None:
    try:
        found = _LAPACK.search(ir.make(drawn.experiment.lab, bind(drawn.spec)).text)
    except OpspecError:
        return None
    return found[0] if found else None
