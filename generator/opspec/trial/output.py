"""A trial's output, bounded however much it prints."""

import re
from collections import deque

from opspec.core.stage import Stage

_KEPT = 1 << 20  # bytes at the start, and again at the end
_LINES = 200  # of those between that look like a diagnostic: the first and the last this many
_LINE = 4096
_TELLING = re.compile(rb"rror|ERROR|FATAL|atal|THROW|ailed|ssert|what\(\)|--- [a-z]+ ---")
_MARKERS = {stage.marker.encode() + b"\n": stage for stage in Stage}
_MARKER = re.compile(b"|".join(map(re.escape, _MARKERS)))


class Output:
    def __init__(self) -> None:
        self.stage = Stage.BUILD
        self._buffer = bytearray()
        self._first: list[bytes] = []
        self._last: deque[bytes] = deque(maxlen=_LINES)
        self._dropped = self._cut = 0

    def feed(self, chunk: bytes) -> None:
        start = max(0, len(self._buffer) - 32)  # a marker may lie across two chunks
        self._buffer += chunk
        for marker in _MARKER.findall(bytes(self._buffer[start:])):
            self.stage = max(self.stage, _MARKERS[marker], key=list(Stage).index)
        if len(self._buffer) > 4 * _KEPT:
            self._thin_out()

    def _thin_out(self) -> None:
        start, end = (
            self._buffer.find(b"\n", at, at + _LINE) + 1 or at for at in (_KEPT, len(self._buffer) - _KEPT)
        )
        middle, self._cut = bytes(self._buffer[start:end]), start
        del self._buffer[start:end]
        self._dropped += len(middle)
        position = 0
        while found := _TELLING.search(middle, position):
            left = max(middle.rfind(b"\n", position, found.start()) + 1, position, found.start() - _LINE // 2)
            position = middle.find(b"\n", found.end()) + 1 or len(middle)
            line = middle[left : min(position, left + _LINE)].rstrip(b"\n") + b"\n"
            if line not in self._first[-1:]:
                (self._first if len(self._first) < _LINES else self._last).append(line)

    def text(self) -> str:
        data = bytes(self._buffer)
        if self._dropped:
            note = f"\n[of the next {self._dropped} bytes, only these lines are kept]\n".encode()
            data = b"".join([data[: self._cut], note, *self._first, *self._last, data[self._cut :]])
        return data.decode(errors="replace")
