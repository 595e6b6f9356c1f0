"""Runs one case of a campaign, and sets aside the failures that are no fault of the compiler."""

import math
import re
from dataclasses import replace

from opspec.backends import ir
from opspec.core.case import bind
from opspec.core.errors import OpspecError
from opspec.core.failure import Failure, Kind
from opspec.core.observation import Observation, Obstacle
from opspec.core.verdict import Verdict
from opspec.jobs.campaign import FELL_BACK, Drawn
from opspec.jobs.causes import lowered_ops
from opspec.jobs.changes import UNDOINGS, flattened

_LAPACK = re.compile(r"\blapack_\w+")  # jax calls it on the CPU, and no other compiler is meant to
_BYPASSED = re.compile(rf"on the CPU instead|to eager mode|found no graph|{_LAPACK.pattern}")
_OPEN_VALUES = Obstacle(Verdict.INCONCLUSIVE, "the catalogue says that its values may differ between devices")
_OVERFLOW = Obstacle(Verdict.INCONCLUSIVE, "with such values, the order of operations decides what is finite")
_MATRIX_OPS = {"convolution", "dot", "dot_general", "fft", "triangular_solve", "cholesky"}  # of StableHLO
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
    if failure.kind is Kind.VALUES and _depends_on_order(drawn, failure):
        return drawn, replace(seen, obstacle=_OVERFLOW)
    if "custom_call" in failure.text and (call := _LAPACK.search(_ir(drawn))):
        return drawn, replace(seen, obstacle=Obstacle(Verdict.INCONCLUSIVE, f"jax leaves it to {call[0]}"))
    return (drawn, seen) if failure.has_message or failure.kind is Kind.TIMEOUT else _plainest(drawn, seen)


def _depends_on_order(drawn: Drawn, failure: Failure) -> bool:
    """Whether a compiler may give these values by ordering its arithmetic in another way.

    `inf * (a + b)` is inf where `inf * a + inf * b` is NaN. A convolution may multiply a NaN by its padding,
    or skip that. A sum of extremes may overflow or not. But `logsumexp` has no excuse for a NaN at inf.
    """
    written = [item.values for item in bind(drawn.spec).tensors if item.fill in ("literal", "constant")]
    sizes = [abs(value) for value in flattened(written)]
    is_nan, is_nan_for_inf = failure.signature == "NaN", "the other is infinite" in failure.text
    excuses = set[str]()
    if is_nan_for_inf or (is_nan and not all(map(math.isfinite, sizes))):
        excuses |= _MATRIX_OPS
    if is_nan_for_inf and math.inf in sizes:
        excuses.add("multiply")
    if any(_NEAR_OVERFLOW <= size < math.inf for size in sizes):
        excuses |= {*_MATRIX_OPS, "add", "subtract", "multiply", "divide", "power"}
    # Without IR, nothing shows that the op is free of them.
    return bool(excuses) and bool(excuses.intersection(lowered_ops(_ir(drawn)) or excuses))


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


def _ir(drawn: Drawn) -> str:
    try:
        return ir.make(drawn.experiment.lab, bind(drawn.spec), "stablehlo").text
    except OpspecError:
        return ""
