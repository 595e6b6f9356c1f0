"""Amounts of memory, as people write them."""

import re

from opspec.core.errors import OpspecError


def parse_size(text: str) -> int:
    """The bytes in 500M or 8G."""
    if not (size := re.fullmatch(r"(\d+(?:\.\d+)?) ?([MG])(?:i?B)?", text, re.IGNORECASE)):
        raise OpspecError(f"{text!r} is no size; give one such as 500M or 8G")
    return int(float(size[1]) * 2 ** {"M": 20, "G": 30}[size[2].upper()])
