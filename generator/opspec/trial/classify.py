"""From how a process ended to a failure."""

import signal

from opspec.core.failure import Failure, Kind
from opspec.core.messages import HEAP_CORRUPTION
from opspec.core.stage import Stage
from opspec.trial import diagnostics
from opspec.trial.mismatch import mismatch
from opspec.trial.worker import Outcome

_FAULTS = (signal.SIGSEGV, signal.SIGABRT, signal.SIGFPE, signal.SIGILL, signal.SIGBUS, signal.SIGKILL)


def classify(outcome: Outcome, runs_tools: bool) -> Failure | None:
    if not outcome.status:
        return None
    stage = outcome.stage
    if outcome.limit == "time":
        return Failure(Kind.TIMEOUT, stage, "timeout")
    start = Stage.COMPILE if stage == Stage.RUN and Stage.COMPILE.marker in outcome.output else stage
    lines = diagnostics.lines_of(outcome.output.split(start.marker + "\n", 1)[-1])
    if number := _signal(outcome.status, runs_tools):
        name = (
            signal.Signals(number).name
            if number in signal.Signals.__members__.values()
            else f"signal {number}"
        )
        found = diagnostics.after_signal(lines, aborted=number == signal.SIGABRT)
        if found and found.signature == HEAP_CORRUPTION and stage is Stage.COMPARE:
            stage = Stage.RUN  # the target has written out of bounds; comparing only came upon it
        return Failure(
            Kind.SIGNAL, stage, found.signature if found else name, found.text if found else "", name
        )
    found = diagnostics.after_exit(lines)
    if not found:
        return Failure(Kind.DIAGNOSTIC, stage, f"exit status {outcome.status}")
    if stage == Stage.COMPARE and (wrong := mismatch(found.text)):
        return wrong
    if found.exception and found.exception.startswith(("torch._dynamo", "torch._inductor")):
        stage = Stage.COMPILE
    return Failure(Kind.EXCEPTION if found.exception else Kind.DIAGNOSTIC, stage, found.signature, found.text)


def _signal(status: int, runs_tools: bool) -> int | None:
    if status < 0:
        return -status
    # A shell passes a tool's signal on as 128 + n, and a Python wrapper as 256 - n.
    return next((int(n) for n in _FAULTS if runs_tools and status in (128 + n, 256 - n)), None)
