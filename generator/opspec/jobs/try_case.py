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
from opspec.jobs.causes import lowered_ops
from opspec.jobs.changes import UNDOINGS, flattened, largest
from opspec.trial.lab import Lab

_LAPACK = re.compile(r"\blapack_\w+")  # jax calls it on the CPU, and no other compiler is meant to
_BYPASSED = re.compile(rf"on the CPU instead|to eager mode|found no graph|{_LAPACK.pattern}")
_OPEN_VALUES = Obstacle(Verdict.INCONCLUSIVE, "the catalogue says that its values may differ between devices")
_HUGE = "both are huge or not finite"  # from inside/suspect.py
_OVERFLOW = Obstacle(Verdict.INCONCLUSIVE, "with such values, the order of operations decides what is finite")
_MATRIX_OPS = {"convolution", "dot", "dot_general", "fft", "triangular_solve", "cholesky"}  # of StableHLO
_ARITHMETIC = {
    "add",
    "subtract",
    "multiply",
    "divide",
    "power",
    "batch_norm_training",
    "batch_norm_inference",
}
_NEAR_OVERFLOW = 0.03  # of the dtype's largest number; it cannot hold the sum of a few dozen such values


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
    lab, case = drawn.experiment.lab, bind(drawn.spec)
    if drawn.leaves_values_open and failure.kind is Kind.VALUES:
        return drawn, replace(seen, obstacle=_OPEN_VALUES)
    if depends_on_order(lab, case, failure):
        return drawn, replace(seen, obstacle=_OVERFLOW)
    if "custom_call" in failure.text and (call := _LAPACK.search(_ir(lab, case))):
        return drawn, replace(seen, obstacle=Obstacle(Verdict.INCONCLUSIVE, f"jax leaves it to {call[0]}"))
    return (drawn, seen) if failure.has_message or failure.kind is Kind.TIMEOUT else _plainest(drawn, seen)


def depends_on_order(lab: Lab, case: Case, failure: Failure) -> bool:
    """Whether a compiler may give these values by ordering its arithmetic in another way.

    `inf * (a + b)` is inf where `inf * a + inf * b` is NaN. A convolution may multiply a NaN by its padding,
    or skip that. A sum of extremes may overflow or not. But `logsumexp` has no excuse for a NaN at inf.
    """
    if failure.kind is not Kind.VALUES:
        return False
    written = [item for item in case.tensors if item.fill in ("literal", "constant")]
    shares = [abs(value) / largest(item.dtype) for item in written for value in flattened(item.values)]
    is_nan, has_nan = failure.signature == "NaN", any(map(math.isnan, shares))
    excuses = set[str]()
    if is_nan and has_nan:
        excuses |= _MATRIX_OPS
        if any(item.dtype == "bool" for item in case.tensors):  # a product with a mask may become a select
            excuses.add("multiply")
    if _HUGE in failure.text or (is_nan and math.inf in shares and not has_nan):
        excuses |= {*_MATRIX_OPS, "multiply"}
    if any(_NEAR_OVERFLOW <= share < math.inf for share in shares):
        excuses |= {*_MATRIX_OPS, *_ARITHMETIC}
    # Without IR, nothing shows that the op is free of them.
    return bool(excuses) and bool(excuses.intersection(lowered_ops(_ir(lab, case)) or excuses))


def _plainest(drawn: Drawn, seen: Observation) -> tuple[Drawn, Observation]:
    """A symptom's cause is told by the case's traits, so those that it does not need must go."""
    assert seen.finding
    symptom = seen.finding.kind, seen.finding.signal  # "NaN" and "wrong values" may well be one bug
    for kind, undo in UNDOINGS:
        if kind in drawn.kinds and (spec := undo(drawn.spec)).data != drawn.spec.data:
            plainer = drawn.experiment.observe(spec)
            if plainer.finding and (plainer.finding.kind, plainer.finding.signal) == symptom:
                drawn, seen = replace(drawn, spec=spec, kinds=[k for k in drawn.kinds if k != kind]), plainer
    return drawn, seen


def _ir(lab: Lab, case: Case) -> str:
    try:
        return ir.make(lab, case, "stablehlo").text
    except OpspecError:
        return ""
