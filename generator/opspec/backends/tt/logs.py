"""Tenstorrent in a log."""

import re

from opspec.backends.log_cues import LogCues, LogSettings
from opspec.backends.tt.boards import BOARDS
from opspec.backends.tt.options import OPTIONS

_OTHER_NAMES = {"t3000": "t3k", "llmbox": "t3k", "loudbox": "t3k"}
# An out-of-memory error counts the banks: Wormhole has 12 of DRAM, and one of L1 for each of 64 or 56 cores.
_ARCHS = {
    "wormhole_b0": r"arch\W{1,6}wormhole|DRAM buffer across 12 banks|L1\w* buffer across (?:64|56) banks",
    "blackhole": r"arch\W{1,6}blackhole|DRAM buffer across 8 banks",
}
_N300_BANKS = r"L1\w* buffer across 56 banks|grid = 7x8"
_CHIPS = re.compile(
    r'(?:"mesh" = |meshShape = )(?P<rows>\d{1,3})x(?P<columns>\d{1,3})'
    r"|(?:chipIds = \[|chip ids: \{)(?P<ids>[\d, ]+)"
)


def _settings(text: str, framework: str) -> LogSettings:
    names = "|".join(name for name, values in OPTIONS.items() if values and name != "backend")
    given = re.findall(rf"""\b({names}|optimization-level)["']? ?[=:] ?["']?(\d|[Tt]rue|[Ff]alse)\b""", text)
    options = {
        name.replace("optimization-", "optimization_"): int(value)
        if value.isdigit()
        else value.lower() == "true"
        for name, value in given
    }
    needed = "; this error needs 1 or 2" if "OperationValidationAndFallback" in text else ""
    missing = [] if "optimization_level" in options else [f"compile.options.optimization_level{needed}"]
    found = {"options": options, "board": _board(text)}
    return LogSettings({key: value for key, value in found.items() if value}, missing)


def _board(text: str) -> str | None:
    """From its name; or else from its chips' kind and number."""
    named = re.findall(
        rf"(?<![a-z0-9])({'|'.join([*BOARDS, *_OTHER_NAMES])})[a-d]?(?![a-z0-9])", text.lower()
    )
    names = {_OTHER_NAMES.get(name, name) for name in named}
    archs = {arch for arch, cue in _ARCHS.items() if re.search(cue, text, re.IGNORECASE)}
    chips = max((_chips(found) for found in _CHIPS.finditer(text)), default=1)
    if names == {"t3k", "n300"} or (names == {"n300"} and chips > 2):  # a T3K is made of n300 cards
        return "t3k"
    if len(names) == 1:
        return names.pop()
    fitting = [name for name, board in BOARDS.items() if {board.arch} == archs and board.chips >= chips]
    if re.search(_N300_BANKS, text):
        fitting = [name for name in fitting if BOARDS[name].card == "n300"]
    return fitting[0] if fitting else None


def _chips(found: re.Match[str]) -> int:
    return int(found["rows"]) * int(found["columns"]) if found["rows"] else found["ids"].count(",") + 1


CUES = LogCues(
    r"ttir\.|ttnn\.|TT_FATAL|TT_THROW|tt_torch|tt-metal|MLIR Module|Required: pcc|SHLO to TTIR",
    rank=3,
    settings=_settings,
)
