"""Which line of the user's code, or of a model library's, a framework was called from."""

from __future__ import annotations

import os
import re
import sysconfig
from collections.abc import Iterable, Iterator
from functools import cache
from types import FrameType

_FRAMEWORK = re.compile(r"-packages/(?:torch|torch_xla|jax|jaxlib|flax|numpy|_pytest|pluggy)/")
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")
_OPSPEC = os.path.dirname(os.path.dirname(__file__))


@cache
def is_users(path: str) -> bool:
    is_standard = path.startswith(_STANDARD_LIBRARY) and "-packages/" not in path
    return not (is_standard or path.startswith(("<", _OPSPEC)) or _FRAMEWORK.search(path))


def source_of(lines: Iterable[tuple[str, int]], script: str | None = None) -> str | None:
    """As `model.py:12`, from the files and lines of a stack, innermost first. `script` is opspec's own."""
    for path, line in lines:
        if path == script:
            return None
        if is_users(path):
            return re.sub(r"[#\s]", "_", os.path.basename(path)) + f":{line}"
    return None


def stack(frame: FrameType | None) -> Iterator[FrameType]:
    while frame:
        yield frame
        frame = frame.f_back
