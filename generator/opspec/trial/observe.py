"""Decides whether a script's failure is the target's, or an obstacle that says nothing of it."""

import re

from opspec.core.failure import Failure, Kind
from opspec.core.judge import matches
from opspec.core.observation import Observation, Obstacle
from opspec.core.script import Script
from opspec.core.stage import Stage
from opspec.core.verdict import Verdict
from opspec.trial.classify import classify
from opspec.trial.mismatch import reviewed
from opspec.trial.toolchain import cure
from opspec.trial.worker import Outcome

# What Python, numpy, torch, C++ and XLA say when the host refuses them memory.
# A device says OutOfMemoryError, or "Out of memory while trying to allocate".
_HOST_MEMORY = re.compile(
    r"^(?:[\w.]*_Array)?MemoryError|DefaultCPUAllocator|std::bad_alloc|Cannot allocate memory"
    r"|Out of memory allocating \d+ bytes|Storage size calculation overflowed|array is too big"
)
_FULL_DISK = "No space left on device"
_MISSING = re.compile(r"ModuleNotFoundError: No module named '([\w]+)")
_COMPILER_BUG = re.compile(r"INTERNAL|RET_CHECK|UNIMPLEMENTED")
NOT_REACHED = "the op did not reach the compiler"


def observe(script: Script, outcome: Outcome) -> Observation:
    failure, doubt, bypassed = reviewed(script, outcome, classify(outcome, bool(script.tools)))
    if bypassed and not failure and not doubt:
        doubt = f"{NOT_REACHED}: {bypassed}"
    obstacle = _inconclusive(doubt) if doubt else _obstacle(script, failure, outcome) if failure else None
    return Observation(
        script.ran_on, outcome.seconds, failure, obstacle, script.aside, outcome.output, script.untested
    )


def _inconclusive(reason: str) -> Obstacle:
    return Obstacle(Verdict.INCONCLUSIVE, reason)


def _exhausts_the_machine(script: Script, failure: Failure) -> bool:
    """Whether the case is too large for this machine, and not for the compiler or its device."""
    if failure.stage not in (Stage.COMPILE, Stage.RUN):
        return _FULL_DISK in failure.text or bool(_HOST_MEMORY.search(failure.text))
    if script.case.expect.has_text and matches(script.case.expect, failure):
        return False
    # A compiler that is a program of its own holds no tensors: memory that it lacks is its own affair.
    is_the_compilers = script.tools and failure.stage is Stage.COMPILE
    return _FULL_DISK in failure.text or (not is_the_compilers and bool(_HOST_MEMORY.search(failure.text)))


def _obstacle(script: Script, failure: Failure, outcome: Outcome) -> Obstacle | None:
    facts = outcome.value or {}  # from inside/script.py; a process that died has left none
    if outcome.limit == "memory":
        return _inconclusive("the trial passed opspec's memory limit; see --memory")
    if failure.signal == "SIGKILL":
        return _inconclusive("the trial was killed from outside, probably for lack of memory")
    if _exhausts_the_machine(script, failure):
        return _inconclusive(f"the case is too large for this machine: {failure.headline}")
    if missing := _MISSING.search(failure.text):
        return Obstacle(Verdict.UNAVAILABLE, f"{missing[1]} is not installed; {cure(missing[1])}")
    if name := facts.get("failed_import"):
        return Obstacle(Verdict.UNAVAILABLE, f"{name} fails to import ({failure.headline}); {cure(name)}")
    if facts.get("hook_failed"):
        return _inconclusive(f"opspec's own check does not work with this toolchain: {failure.headline}")
    if failure.stage in (Stage.BUILD, Stage.REFERENCE):
        if failure.kind is not Kind.EXCEPTION or _COMPILER_BUG.search(failure.text) or script.case.mlir:
            return _inconclusive(f"the {failure.stage} failed before the target ran: {failure.headline}")
        return Obstacle(Verdict.INVALID, f"the reference rejects the case: {failure.headline}")
    for excuse in script.excuses:
        if obstacle := excuse(failure):
            return obstacle
    if failure.stage is Stage.TRACE:
        return _inconclusive(f"{NOT_REACHED}: {failure.headline}")
    if script.tools and failure.stage is not Stage.COMPARE and facts.get("raised"):
        return _inconclusive(f"the script failed in driving the tool: {failure.headline}")
    if failure.stage is Stage.COMPARE and not failure.kind.is_mismatch:
        return _inconclusive(f"the results could not be compared: {failure.headline}")
    return None
