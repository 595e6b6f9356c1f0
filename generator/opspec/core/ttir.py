"""Tells TTIR, the dialect of Tenstorrent's compiler, from StableHLO."""

import re

_TTIR = re.compile(r'"ttir\.\w+"\(|\bttir\.empty\(|\bttcore\.device_module\b')


def is_ttir(text: str | None) -> bool:
    return bool(_TTIR.search(text or ""))
