"""The failure in a log."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from opspec.backends.log_cues import LogCues, Stall
from opspec.core.failure import Failure, Kind, expectation
from opspec.core.stage import Stage
from opspec.sources.logs import comparison
from opspec.sources.logs.log import Log
from opspec.trial import diagnostics

# glibc's words on a damaged heap or stack. Which of them a bug gives differs from run to run.
_HEAP = (
    "corrupted size vs", "corrupted double-linked", "double free", "free(): ", "malloc(): ", "realloc(): ",
    "munmap_chunk(): ", "malloc_consolidate(): ", "stack smashing detected", "buffer overflow detected",
)  # fmt: skip
_SIGNALS = {
    "SIGSEGV": ("Segmentation fault", "segmentation fault", "SIGSEGV", "exit code 139"),
    "SIGFPE": ("Floating point exception", "Floating-point exception", "SIGFPE", "exit code 136"),
    "SIGILL": ("Illegal instruction", "SIGILL", "exit code 132"),
    "SIGBUS": ("Bus error", "SIGBUS", "exit code 135"),
    "SIGABRT": (
        "Aborted", "Abort trap", "SIGABRT", "exit code 134", "terminate called", "Check failure stack trace",
        "UNREACHABLE executed", *_HEAP,
    ),
}  # fmt: skip
_CUES = (
    b"rror: ", b"Traceback (most", b"Check failed", b"RET_CHECK", b"TT_FATAL", b"TT_THROW", b"Assertion",
    b"LLVM ERROR", b"egmentation fault", b"Floating point exception", b"PCC comparison failed",
)  # fmt: skip
# Each word costs a pass over the log. These end a run, so they are looked for only near its end.
_LAST_CUES = (b"Mismatched elements", *(word.encode() for words in _SIGNALS.values() for word in words))
_NEAR_END = 16 << 20
_BEFORE, _AFTER = 2 << 20, 1 << 17  # how much is read around a cue
_MOST_WINDOWS = 8  # of cues that turn out harmless
_LINES_BEFORE = 400  # that belong to a failure without a traceback
_WENT_ON = re.compile(r"Executing operation:|MLIR Module \w+:|\bPASSED\b|^=+ \d+ passed")
# How a run ends that someone, or a test, would wait for no longer.
_GAVE_UP = re.compile(r"KeyboardInterrupt|[Tt]ime(?:out|d out)|^AssertionError:?(?: *$| assert [^\n]*<)")


class Found(NamedTuple):
    failure: Failure
    lines: list[str]  # around it
    at: int  # its place in the log
    timeout: int | None = None

    @property
    def ending(self) -> list[str]:
        """The lines from its traceback on, or else from a little before it."""
        start = _last_traceback(self.lines)
        if start is None or self.failure.kind is Kind.DIAGNOSTIC:
            first = self.failure.text.partition("\n")[0]
            place = next((n for n, line in enumerate(self.lines) if first and first in line), len(self.lines))
            start = max(place - _LINES_BEFORE, 0)
        return self.lines[start:]

    @property
    def keys(self) -> dict[str, Any]:
        """What a spec says about it."""
        expect = expectation(self.failure)
        if "error" in expect:
            expect.pop("signal", None)  # how it ends depends on who catches it
        keys = {
            "expect": expect,
            "tolerance": self.failure.kind is Kind.VALUES and comparison.tolerance(self.failure.text),
            "compile": self.timeout and {"timeout": self.timeout},
        }
        return {name: value for name, value in keys.items() if value}


def find(log: Log, cues: Sequence[LogCues]) -> Found | None:
    """The last one: what comes earlier was survived."""
    before = log.size
    last_cues = (*_LAST_CUES, *(word for target in cues for word in target.stall_words))
    for _ in range(_MOST_WINDOWS):
        at = log.last((*_CUES, *last_cues), before, within=_NEAR_END)
        if at is None and (at := log.last(_CUES, before)) is None:
            return None
        lines = log.lines(at - _BEFORE, min(at + _AFTER, log.size))
        lines = _unwrap_pytest([line[-4000:] if "error: " in line[4000:] else line for line in lines])
        failure = _failure([line[:4000] for line in lines])
        if (not failure or _GAVE_UP.search(failure.text)) and (stall := _stall(lines, cues)):
            return Found(
                Failure(Kind.TIMEOUT, Stage.COMPILE, "timeout", stall.message), lines, at, stall.timeout
            )
        if failure:
            return Found(failure, lines, at)
        before = max(at - _BEFORE, 0)
    return None


def _stall(lines: list[str], cues: Sequence[LogCues]) -> Stall | None:
    text = "\n".join(lines)
    return next((stall for target in cues if target.stall and (stall := target.stall(text))), None)


def _unwrap_pytest(lines: list[str]) -> list[str]:
    """pytest prints the exception first and the captured output after it; this puts them as they happened."""
    marked = {n for n, line in enumerate(lines) if re.match(r"E {2,}|E$", line)}
    if not marked:
        return lines
    start = end = max(marked)
    while start - 1 in marked:
        start -= 1
    indent = len(lines[start]) - len(lines[start][1:].lstrip())
    raised = [line[indent:] for line in lines[start : end + 1]]
    raised[0] = re.sub(r"^assert ", "AssertionError: assert ", raised[0])
    rest = [line for line in lines if not re.match(r"E {2,}|FAILED |ERROR |\S+\.py:\d+: \w+$", line)]
    return [*rest, "Traceback (most recent call last):", *raised]


def _last_traceback(lines: list[str]) -> int | None:
    return max((n for n, line in enumerate(lines) if line.startswith("Traceback (most")), default=None)


def _failure(lines: list[str]) -> Failure | None:
    traceback = _last_traceback(lines)
    if signal := _signal(lines[traceback:]):
        said = diagnostics.dying(lines) or diagnostics.reported(lines) if signal == "SIGABRT" else None
        if not said or any(words in said.text.partition("\n")[0] for words in _HEAP):
            return Failure(Kind.SIGNAL, Stage.RUN, signal, "", signal)
        return Failure(Kind.SIGNAL, Stage.RUN, said.signature, said.text, signal)
    if traceback is not None:
        said = diagnostics.after_exit(lines)
    elif said := diagnostics.reported(lines) or diagnostics.dying(lines):
        last = said.text.rpartition("\n")[2]
        after = max((n for n, line in enumerate(lines) if last in line), default=0)
        if any(map(_WENT_ON.search, lines[after:])):
            return None
    if mismatch := comparison.mismatch_in(said.text if said else "", lines[traceback:]):
        return mismatch
    if not said:
        return None
    return Failure(
        Kind.EXCEPTION if said.exception else Kind.DIAGNOSTIC, Stage.RUN, said.signature, said.text
    )


def _signal(lines: list[str]) -> str | None:
    ending = "\n".join(lines)
    named = (name for name, words in _SIGNALS.items() if any(word in ending for word in words))
    return next(named, "SIGABRT" if re.search(r"Assertion [`'].* failed", ending) else None)
