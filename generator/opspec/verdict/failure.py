"""How a script failed."""

import re
import signal
from dataclasses import dataclass
from typing import Any

from opspec.messages import gist, is_wrapper, strip_prefixes
from opspec.render.script import MARKER
from opspec.trial.worker import Outcome
from opspec.verdict import diagnostics

_FAULTS = (signal.SIGSEGV, signal.SIGABRT, signal.SIGFPE, signal.SIGILL, signal.SIGBUS, signal.SIGKILL)
_SILENT = ("timeout", "values", "shape", "dtype")
_FACT = re.compile(r"Mismatched elements|bsolute difference|PCC|(?:shape|dtype)\b.*(?:expected|match)")
_UNSUPPORTED = re.compile(r"legali[sz]e|marked illegal|(?:un|not (?:yet )?)(?:implemented|supported)", re.I)


@dataclass(frozen=True)
class Failure:
    kind: str  # exception, diagnostic, signal, timeout, values, shape or dtype
    stage: str
    signature: str
    text: str = ""
    signal: str | None = None

    @property
    def has_message(self) -> bool:
        """Without one, only the symptom can be compared."""
        return self.kind not in _SILENT and bool(self.text)

    @property
    def says_unsupported(self) -> bool:
        """Such a failure usually holds at any size."""
        return bool(_UNSUPPORTED.search(self.headline))

    @property
    def identity(self) -> tuple[str, str | None]:
        return self.signature, self.signal

    @property
    def headline(self) -> str:
        lines = [line.strip() for line in self.text.splitlines() if line.strip()]
        if self.kind in _SILENT or not lines:
            facts = [line.removeprefix("AssertionError: ") for line in lines if _FACT.search(line)]
            return "; ".join([self.signature, *facts[:2]])
        return next((line for line in lines if self.signature[:30] in gist(line)), lines[0])

    @property
    def quote(self) -> str | None:
        """Its own words, fit for `expect.error`."""
        text = strip_prefixes(self.headline).strip()
        text = text[max(text.find("Assertion "), 0) :]
        text = re.sub(r"^[\w.]+(?:Error|Exception): (?=\S)", "", text)
        # Paths are the machine's, and a quoted instruction is long; the words before or after them do.
        parts = re.split(
            r"\(?\S*/\S+/\S*|'%?[\w.-]+ = [^']*'|; Failed to .*|\(assert\.hpp.*|: %\w+\S* = .*", text
        )
        quote = max(parts, key=lambda part: len(re.findall("[A-Za-z]", part))).strip()
        return quote if self.has_message and len(quote) > 3 and not is_wrapper(quote) else None


def classify(outcome: Outcome, runs_tools: bool) -> Failure | None:
    if not outcome.status:
        return None
    stage = outcome.stage
    if outcome.limit == "time":
        return Failure("timeout", stage, "timeout")
    start = "compile" if stage == "run" and MARKER.format("compile") in outcome.output else stage
    lines = diagnostics.lines_of(outcome.output.split(MARKER.format(start) + "\n", 1)[-1])
    if number := _signal(outcome.status, runs_tools):
        name = (
            signal.Signals(number).name
            if number in signal.Signals.__members__.values()
            else f"signal {number}"
        )
        found = diagnostics.after_signal(lines, aborted=number == signal.SIGABRT)
        return Failure("signal", stage, found.signature if found else name, found.text if found else "", name)
    found = diagnostics.after_exit(lines)
    if not found:
        return Failure("diagnostic", stage, f"exit status {outcome.status}")
    if stage == "compare" and (wrong := mismatch(found.text)):
        return wrong
    if found.exception and found.exception.startswith(("torch._dynamo", "torch._inductor")):
        stage = "compile"
    return Failure("exception" if found.exception else "diagnostic", stage, found.signature, found.text)


def _signal(status: int, runs_tools: bool) -> int | None:
    if status < 0:
        return -status
    # A shell passes a tool's signal on as 128 + n, and a Python wrapper as 256 - n.
    return next((int(n) for n in _FAULTS if runs_tools and status in (128 + n, 256 - n)), None)


def mismatch(text: str) -> Failure | None:
    if re.match(r"ValueError: zip\(\)|AssertionError: (?:shape|The values for attribute 'shape')", text):
        return Failure("shape", "compare", "wrong shape", text)
    if re.match(r"AssertionError: (?:dtype|The values for attribute 'dtype')", text):
        return Failure("dtype", "compare", "wrong dtype", text)
    if not text.startswith("AssertionError"):
        return None
    nan = re.search(r"bsolute difference: nan|nan location mismatch|NaN in other", text)
    return Failure("values", "compare", "NaN" if nan else "wrong values", text)


def expectation(failure: Failure) -> dict[str, Any]:
    if failure.kind in ("values", "shape", "dtype"):
        return {"mismatch": failure.kind}
    if failure.kind == "timeout":
        return {"timeout": True}
    return ({"error": failure.quote} if failure.quote else {}) | (
        {"signal": failure.signal} if failure.signal else {}
    )
