"""Puts the module and the line that an op comes from into its MLIR location."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from opspec.core.case import Case
from opspec.core.origin import Origin

_NUMBERED = re.compile(r' loc\("(\d+)"\)')


def origin_of(case: Case, place: Mapping[str, Any]) -> Origin:
    """`place` is what the tracer saw. The spec may know more, if it was cut out of a larger model."""
    noted = Origin.of_line(place["statement"])
    outer = case.origin.module_path or (case.module_path[0] if len(case.module_path) == 1 else None)
    path = noted.module_path or ".".join(filter(None, [outer, place["module_path"]]))
    return Origin(path or None, noted.source or place["source"] or case.origin.source)


def location(origin: Origin) -> str:
    """As ` loc("blocks.3.norm"("model.py":12:0))`, or nothing if nothing is known."""
    file, _, line = (origin.source or "").rpartition(":")
    at = f"{_string(file)}:{line}:0" if file and line.isdecimal() and line.isascii() else ""
    if not origin.module_path:
        return at and f" loc({at})"
    return f" loc({_string(origin.module_path)}{at and f'({at})'})"


def filled_in(mlir: str, origins: Sequence[Origin]) -> str:
    """Replaces each `loc("3")` by the origin of that number."""
    return _NUMBERED.sub(lambda found: location(origins[int(found[1])]), mlir)


def _string(text: str) -> str:
    """MLIR spells a byte as a backslash and two hexadecimal digits."""
    spelt = (
        chr(byte) if 32 <= byte < 127 and chr(byte) not in '"\\' else f"\\{byte:02X}"
        for byte in text.encode()
    )
    return f'"{"".join(spelt)}"'
