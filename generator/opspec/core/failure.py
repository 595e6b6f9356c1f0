"""How a script failed."""

import re
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from opspec.core.messages import (
    BARE_INSTRUCTION,
    HEAP_CORRUPTION,
    HEAP_MESSAGE,
    UNREACHABLE,
    gist,
    is_wrapper,
    strip_prefixes,
    without_dtypes,
)
from opspec.core.stage import Stage

_FACT = re.compile(
    r"Mismatched elements|bsolute difference|PCC|(?:shape|dtype)\b.{0,200}(?:expected|match)"
    r"|(?:aliasing|strides) of |NaN in other"
)
_UNSUPPORTED = re.compile(r"legali[sz]e|marked illegal|(?:un|not (?:yet )?)(?:implemented|supported)", re.I)
# Paths are the machine's, and an instruction is long; the words before or after them make a better quote.
_UNQUOTABLE = re.compile(
    r"(?<!\S)[^\s/]*+/\S[^\s/]*+/\S*|'%?[\w.-]+ = [^']*'?|; (?:Failed to|did you mean) .*|\(assert\.hpp.*"
    rf"|: %\w+\S* = .*|{BARE_INSTRUCTION.pattern}"
)


class Kind(StrEnum):
    EXCEPTION = "exception"  # raised in Python
    DIAGNOSTIC = "diagnostic"  # printed by a compiler
    SIGNAL = "signal"
    TIMEOUT = "timeout"
    # The rest are mismatches: the target's result differs from the reference's.
    VALUES = "values"
    SHAPE = "shape"
    DTYPE = "dtype"
    ALIASING = "aliasing"
    STRIDES = "strides"
    RAISES = "raises"

    @property
    def is_mismatch(self) -> bool:
        return self not in (Kind.EXCEPTION, Kind.DIAGNOSTIC, Kind.SIGNAL, Kind.TIMEOUT)


@dataclass(frozen=True)
class Failure:
    kind: Kind
    stage: Stage
    signature: str
    text: str = ""
    signal: str | None = None

    @property
    def has_message(self) -> bool:
        """Without one, only the symptom can be compared."""
        return bool(self.text) and not self.kind.is_mismatch and not self.corrupts_heap

    @property
    def corrupts_heap(self) -> bool:
        """A symptom, like a segfault: glibc's message does not say what wrote out of bounds."""
        return self.signature == HEAP_CORRUPTION

    @property
    def says_unsupported(self) -> bool:
        """Such a failure usually holds at any size."""
        return bool(_UNSUPPORTED.search(self.headline))

    @property
    def identity(self) -> tuple[str, str | None]:
        return self.signature, self.signal

    @property
    def identity_without_dtypes(self) -> tuple[str, str | None]:
        """To tell whether a failure has stayed the same while the case's dtypes have changed."""
        return without_dtypes(self.signature), self.signal

    @property
    def headline(self) -> str:
        lines = [line.strip() for line in self.text.splitlines() if line.strip()]
        if self.corrupts_heap:
            return "; ".join([self.signature, *filter(HEAP_MESSAGE.search, lines)])
        if not self.has_message or not lines:
            facts = [line.removeprefix("AssertionError: ") for line in lines if _FACT.search(line)]
            return "; ".join([self.signature, *facts[:2]])
        return next((line for line in lines if self.signature[:30] in gist(line)), lines[0])

    @property
    def quote(self) -> str | None:
        """Its own words, fit for `expect.error`."""
        text = strip_prefixes(self.headline).strip()
        if (place := UNREACHABLE.fullmatch(text)) and place["file"]:
            return f"UNREACHABLE executed at {place['file']}:{place['line']}!"
        text = text[max(text.find("Assertion "), 0) :]
        text = re.sub(r"^[\w.]+(?:Error|Exception): (?=\S)", "", text)
        parts = re.split(_UNQUOTABLE, text)
        quote = max(parts, key=lambda part: len(re.findall("[A-Za-z]", part))).strip()
        return quote if self.has_message and len(quote) > 3 and not is_wrapper(quote) else None


def expectation(failure: Failure) -> dict[str, Any]:
    if failure.kind.is_mismatch:
        return {"mismatch": failure.kind.value}
    if failure.kind is Kind.TIMEOUT:
        return {"timeout": True}
    return ({"error": failure.quote} if failure.quote else {}) | (
        {"signal": failure.signal} if failure.signal else {}
    )
