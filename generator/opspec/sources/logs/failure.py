"""The failure in a log."""

import re
from typing import Any, NamedTuple

from opspec.core.failure import Failure, Kind, expectation
from opspec.core.stage import Stage
from opspec.sources.logs.log import Log
from opspec.trial import diagnostics
from opspec.trial.mismatch import mismatch

_CUES = (
    *(b"rror: ", b"Traceback (most", b"Check failed", b"RET_CHECK", b"TT_FATAL", b"TT_THROW", b"Assertion"),
    *(b"LLVM ERROR", b"egmentation fault", b"Floating point exception", b"PCC comparison failed"),
)
_BEFORE, _AFTER = 2 << 20, 1 << 17
_MOST_WINDOWS = 8  # of cues that turn out harmless
_SIGNALS = {
    "SIGSEGV": r"Segmentation fault|SIGSEGV",
    "SIGFPE": r"Floating point exception|SIGFPE",
    "SIGABRT": r"Aborted|SIGABRT|terminate called|Check failure stack trace|Assertion [`'].* failed",
}
_WENT_ON = re.compile(r"Executing operation:|MLIR Module \w+:|\bPASSED\b|^=+ \d+ passed")


class Found(NamedTuple):
    failure: Failure
    lines: list[str]  # around it
    at: int  # its place in the log

    @property
    def keys(self) -> dict[str, Any]:
        """What a spec says about it."""
        expect = expectation(self.failure)
        if "error" in expect:
            expect.pop("signal", None)  # how it ends depends on who catches it
        required = re.search(r"Required: pcc=(0?\.\d+|1)", self.failure.text)
        return ({"expect": expect} if expect else {}) | (
            {"tolerance": {"pcc": float(required[1])}} if required else {}
        )


def find(log: Log) -> Found | None:
    """The last one: what comes earlier was survived."""
    before = log.size
    for _ in range(_MOST_WINDOWS):
        if (at := log.last(_CUES, before)) is None:
            return None
        lines = log.lines(at - _BEFORE, min(at + _AFTER, log.size))
        if failure := _failure(
            _unwrap_pytest([line[-4000:] if "error: " in line[4000:] else line for line in lines])
        ):
            return Found(failure, lines, at)
        before = max(at - _BEFORE, 0)
    return None


def _unwrap_pytest(lines: list[str]) -> list[str]:
    """pytest prints the exception first and the captured output after it; this puts them as they happened."""
    marked = [n for n, line in enumerate(lines) if re.match(r"E {2,}|E$", line)]
    if not marked:
        return lines
    start = marked[-1]
    while start - 1 in marked[-400:]:
        start -= 1
    indent = len(lines[start]) - len(lines[start][1:].lstrip())
    raised = [line[indent:] for line in lines[start : marked[-1] + 1]]
    raised[0] = re.sub(r"^assert ", "AssertionError: assert ", raised[0])
    rest = [line for line in lines if not re.match(r"E {2,}|FAILED |ERROR |\S+\.py:\d+: \w+$", line)]
    return [*rest, "Traceback (most recent call last):", *raised]


def _failure(lines: list[str]) -> Failure | None:
    lines = [line[:4000] for line in lines]
    traceback = max((n for n, line in enumerate(lines) if line.startswith("Traceback (most")), default=None)
    ending = "\n".join(lines[traceback:])
    for name, pattern in _SIGNALS.items():
        if re.search(pattern, ending):
            said = diagnostics.dying(lines) or diagnostics.reported(lines) if name == "SIGABRT" else None
            return Failure(
                Kind.SIGNAL, Stage.RUN, said.signature if said else name, said.text if said else "", name
            )
    if traceback is None:
        said = diagnostics.reported(lines) or diagnostics.dying(lines)
        first = said.text.rpartition("\n")[2] if said else ""
        after = max((n for n, line in enumerate(lines) if first in line), default=0)
        if not said or any(map(_WENT_ON.search, lines[after:])):
            return None
    elif not (said := diagnostics.after_exit(lines)):
        return None
    if re.search(
        r"PCC|not close|Not equal to tol|attribute '(?:shape|dtype)'|^AssertionError: (?:shape|dtype) ",
        said.text,
    ):
        return mismatch(f"AssertionError: {said.text.partition('AssertionError: ')[2] or said.text}")
    return Failure(
        Kind.EXCEPTION if said.exception else Kind.DIAGNOSTIC, Stage.RUN, said.signature, said.text
    )
