"""A log of any size, searched from its end in pieces."""

import os
import re
from typing import BinaryIO

from opspec.core.errors import OpspecError
from opspec.core.messages import ANSI

MAX_LINE = 16 << 20
_KEPT = 1 << 16  # of a long line: a constant's digits are in the middle, its type at the end
# What CI puts before every line: GitHub's job, step and time, or a time in brackets. torchrun puts a rank.
_CI = re.compile(
    r"^\ufeff?(?:(?:[^\t\n]{1,80}\t){0,2}\ufeff?\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[-+][\d:]+) ?"
    r"|\[[\d\-T:. ]{8,}Z?\] ?|\[rank\d+\]: ?)",
    re.MULTILINE,
)


class Log:
    def __init__(self, file: BinaryIO, name: str) -> None:
        self._descriptor, self._name = file.fileno(), name
        self.size = os.fstat(self._descriptor).st_size
        start = os.pread(self._descriptor, 4, 0)
        if start.startswith((b"\xff\xfe", b"\xfe\xff", b"\x1f\x8b", b"PK\x03\x04")):
            raise OpspecError(f"{name} is compressed or UTF-16; unpack it, or save it as UTF-8")

    def last(self, words: tuple[bytes, ...], before: int, within: int | None = None) -> int | None:
        """Where the last of these words starts."""
        end, stop = before, max(before - within, 0) if within else 0
        step = 1 << 18  # what is looked for is usually near
        while end > stop:
            start = max(end - step, stop)
            piece = os.pread(self._descriptor, min(end + 64, before) - start, start)
            if len(piece) >= MAX_LINE and b"\n" not in piece and b"\r" not in piece:
                raise OpspecError(f"{self._name} has a line of more than {MAX_LINE >> 20} MiB; cut it out")
            if found := [piece.rfind(word) for word in words if word in piece]:
                return start + max(found)
            end, step = start, min(step * 4, MAX_LINE)
        return None

    def lines(self, start: int, end: int, until: bytes | None = None) -> list[str]:
        """Without colour codes and CI's time stamps."""
        data = os.pread(self._descriptor, end - max(start, 0), max(start, 0))
        text = (data.partition(until)[0] if until else data).decode(errors="replace")
        lines = _CI.sub("", ANSI.sub("", text.replace("\r\n", "\n"))).replace("\r", "\n").split("\n")
        return [
            line if len(line) < _KEPT else f"{line[: _KEPT // 2]}...{line[-_KEPT // 2 :]}" for line in lines
        ]
