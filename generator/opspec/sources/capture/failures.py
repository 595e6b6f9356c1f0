"""The failures that a command showed, and which of its programs each may have come from."""

import re
import signal
from dataclasses import dataclass, replace

from opspec.core.failure import Failure, Kind
from opspec.core.stage import Stage
from opspec.inside.capture.journal import Program
from opspec.sources.capture.history import Error, History, foremost
from opspec.trial.classify import classify
from opspec.trial.mismatch import mismatch
from opspec.trial.worker import Outcome

# The words of a check that a script has written itself.
_COMPARISON = re.compile(
    r"mismatch|differ|not (?:close|equal)|allclose|\bpcc\b|toleran|diverge|wrong|\bnan\b", re.I
)
# How pytest, subprocess and a shell report that a process of theirs has died.
_DEATHS = {
    signal.SIGSEGV: "Segmentation fault|SIGSEGV",
    signal.SIGFPE: "Floating[- ]point exception|SIGFPE",
    signal.SIGILL: "Illegal instruction|SIGILL",
    signal.SIGBUS: "Bus error|SIGBUS",
    signal.SIGABRT: "Aborted|SIGABRT",
}


@dataclass(frozen=True)
class Ending:
    status: int | None  # None if opspec has stopped the command
    output: str
    waited: float = 0  # seconds, for a compiler that was still at work then


@dataclass(frozen=True)
class Shown:
    failure: Failure
    suspects: list[Program]  # the likeliest first
    needs_values: bool = False  # whether other values, of the same kind, may well not give it
    test: str | None = None


def failures_of(history: History, ending: Ending) -> list[Shown]:
    """Those that have a suspect come first. A script's own error may only follow from a compiler's."""
    found = [*_deaths(history, ending), *(_raised(e, ending) for e in history.errors if e.raised.ends_run)]
    if not any(shown.suspects for shown in found):
        found += _caught(history, ending) or ([] if found else _exit(history, ending))
    elif ending.status:  # a script that starts another only passes on its death
        found = [shown for shown in found if "CalledProcessError" not in shown.failure.text]
    return sorted(found, key=lambda shown: not shown.suspects)


def _classified(status: int, text: str, is_compiled: bool) -> Failure:
    failure = classify(Outcome(status, text, Stage.RUN if is_compiled else Stage.COMPILE, 0), runs_tools=True)
    assert failure
    return failure


def _deaths(history: History, ending: Ending) -> list[Shown]:
    """Crashes and hangs."""
    recent = foremost(history.programs[n] for n in reversed(history.last_entered) if n in history.programs)
    named = next((-number for number, words in _DEATHS.items() if re.search(words, ending.output)), None)
    found = []
    for work in history.unfinished.values():
        program = history.programs[work.program]
        suspects = [
            program,
            *(other for other in recent if other is not program and other.test == program.test),
        ]
        if ending.status is None:
            found.append(
                Shown(Failure(Kind.TIMEOUT, Stage.COMPILE, "timeout"), [program], True, program.test)
            )
        elif status := ending.status if ending.status < 0 else named or ending.status:
            failure = _classified(status, ending.output, work.is_compiled)
            if failure.signal or not history.errors:
                found.append(Shown(failure, suspects, work.is_compiled, program.test))
    if not found and ending.status and (failure := _classified(ending.status, ending.output, True)).signal:
        found.append(Shown(failure, recent, needs_values=True))  # as when a kernel has overrun the heap
    return found


def _raised(error: Error, ending: Ending) -> Shown:
    raised = error.raised
    # A compiler may print its reason, and then raise an error that says nothing.
    printed = "" if raised.test else ending.output
    failure = _classified(1, f"{printed}\n{raised.text}", raised.is_compiled)
    recent = foremost(error.programs.values())
    if blamed := error.programs.get(raised.program or ""):
        suspects = [blamed, *(program for program in recent if program is not blamed)]
        return Shown(failure, suspects, raised.is_compiled, raised.test)
    if raised.is_delayed:
        return Shown(failure, recent, test=raised.test)
    if raised.is_own and (raised.is_assertion or _COMPARISON.search(failure.text)):
        return Shown(_mismatch(failure.text), recent, True, raised.test)
    return Shown(failure, [], test=raised.test)


def _caught(history: History, ending: Ending) -> list[Shown]:
    """A compiler's error that the script has caught counts if it was printed, or the script then failed."""
    for error in reversed(history.errors):
        shown = _raised(error, replace(ending, output=""))
        is_printed = (shown.failure.quote or shown.failure.headline) in ending.output
        if error.raised.program and (is_printed or (ending.status and not error.raised.test)):
            return [shown]
    return []


def _exit(history: History, ending: Ending) -> list[Shown]:
    """The script has ended with an error status of its own choosing."""
    if not ending.status:
        return []
    last_lines = "\n".join(ending.output.splitlines()[-5:])
    if _COMPARISON.search(last_lines):
        return [Shown(_mismatch(last_lines), foremost(reversed(history.programs.values())), True)]
    return [Shown(_classified(ending.status, ending.output, True), [])]


def _mismatch(text: str) -> Failure:
    failure = mismatch(f"AssertionError: {text.removeprefix('AssertionError').lstrip(': ')}")
    assert failure
    return failure
