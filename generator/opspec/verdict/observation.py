"""What one trial showed, whatever was expected of it."""

import re
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

from opspec.render.script import Script
from opspec.trial.toolchain import cure
from opspec.trial.worker import Outcome
from opspec.verdict.failure import Failure, classify

_HOST_MEMORY = re.compile(
    r"MemoryError|DefaultCPUAllocator|std::bad_alloc|Cannot allocate memory"
    r"|Out of memory allocating \d+ bytes|Storage size calculation overflowed"
    r"|No space left on device|array is too big"
)
_MISSING = re.compile(r"ModuleNotFoundError: No module named '([\w]+)")
_COMPILER_BUG = re.compile(r"INTERNAL|RET_CHECK|UNIMPLEMENTED")
_TWO_DEVICES = re.compile(
    r"not an XLA tensor|Got: torch\.\w+Tensor"
    r"|Expected all tensors (?:to be on the same|in the given list)|two different devices"
)
_TOOL_MISUSED = re.compile(
    r"parsing function inputs|input list and function mismatch|input\d+ element type mismatch"
)
_NO_BUFFER = re.compile(r"HasValue\(\)|buffer is null|^SIGSEGV$")
_READS_VALUES = (
    "the op cannot be traced on shapes alone; it probably reads values, as .item(), .cpu() and"
    " the ops that torch_xla runs on the CPU do"
)
NOT_REACHED = "the op did not reach the compiler"
LACKS_DTYPE = re.compile(
    r"not implemented for '(?:BFloat16|Half|Float8\w*)'|Unsupported dtype (?:BFloat16|Half|b?float16)"
)


class Obstacle(NamedTuple):
    """Why a trial says nothing about the target."""

    verdict: str  # inconclusive, invalid or unavailable
    reason: str


@dataclass(frozen=True)
class Observation:
    ran_on: str
    seconds: float = 0
    failure: Failure | None = None
    obstacle: Obstacle | None = None
    aside: str = ""  # what a stand-in for a card could not do, or did that means nothing
    log: str = field(default="", repr=False, compare=False)

    @property
    def without_card(self) -> bool:
        return self.ran_on in ("tt:mock", "tt:compile-only")

    @property
    def clean(self) -> bool:
        return not self.failure and not self.obstacle

    @property
    def finding(self) -> Failure | None:
        """The failure, if it is the target's."""
        return None if self.obstacle else self.failure

    @property
    def reached_target(self) -> bool:
        return not self.failure or self.failure.stage not in ("build", "reference", "trace")

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"log": ""}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Observation":
        failure, obstacle = data["failure"], data["obstacle"]
        return replace(
            cls(**data), failure=failure and Failure(**failure), obstacle=obstacle and Obstacle(*obstacle)
        )


def observe(script: Script, outcome: Outcome) -> Observation:
    failure, aside = classify(outcome, bool(script.tools)), ""
    if script.python and script.case.torch_options:
        aside = "torch_options were not applied, since torch.compile runs only with a card"
    if (
        script.ran_on == "tt:mock"
        and failure
        and failure.stage == "run"
        and failure.kind in ("signal", "timeout")
    ):
        is_real = "TT_" in failure.text or outcome.limit == "memory" or failure.signal == "SIGKILL"
        if not is_real:
            ending = failure.signal or "a timeout"
            aside += f"{'; ' * bool(aside)}the mock card ended in {ending}, which is no finding"
            failure = None
    return Observation(
        script.ran_on, outcome.seconds, failure, _obstacle(script, failure, outcome), aside, outcome.output
    )


def _obstacle(script: Script, failure: Failure | None, outcome: Outcome) -> Obstacle | None:
    found = outcome.value.get("found") if outcome.value else None
    if not failure:
        return Obstacle("inconclusive", f"{NOT_REACHED}: {found}") if found else None
    if outcome.limit == "memory":
        return Obstacle("inconclusive", "the trial passed opspec's memory limit; see --memory")
    if failure.signal == "SIGKILL":
        return Obstacle("inconclusive", "the trial was killed from outside, probably for lack of memory")
    if _HOST_MEMORY.search(failure.text):
        return Obstacle("inconclusive", f"the case is too large for this machine: {failure.headline}")
    if missing := _MISSING.search(failure.text):
        return Obstacle("unavailable", f"{missing[1]} is not installed; {cure(missing[1])}")
    if ", in _hook\n" in outcome.output:
        return Obstacle(
            "inconclusive", f"opspec's own check does not work with this toolchain: {failure.headline}"
        )
    if failure.stage in ("build", "reference"):
        if failure.kind != "exception" or _COMPILER_BUG.search(failure.text) or script.case.mlir:
            return Obstacle(
                "inconclusive", f"the {failure.stage} failed before the target ran: {failure.headline}"
            )
        return Obstacle("invalid", f"the reference rejects the case: {failure.headline}")
    if _TWO_DEVICES.search(failure.text):
        return Obstacle("invalid", "the call makes a tensor on the CPU; pass device=x.device where it does")
    if failure.stage == "trace":
        reads = "placeholder(" in script.text and _NO_BUFFER.search(failure.text or failure.signature)
        return Obstacle("inconclusive", _READS_VALUES if reads else f"{NOT_REACHED}: {failure.headline}")
    raised_itself = script.tools and failure.stage != "compare" and 'File "repro.py"' in outcome.output
    if raised_itself or _TOOL_MISUSED.search(failure.text):
        return Obstacle("inconclusive", f"the script failed in driving the tool: {failure.headline}")
    if failure.kind == "values" and found:
        return Obstacle("inconclusive", found)
    if failure.stage == "compare" and failure.kind not in ("values", "shape", "dtype"):
        return Obstacle("inconclusive", f"the results could not be compared: {failure.headline}")
    return None
