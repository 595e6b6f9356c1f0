"""How `draft` knows a target in a log."""

from collections.abc import Callable
from typing import Any, NamedTuple


class LogSettings(NamedTuple):
    compile: dict[str, Any]  # the spec's section of that name
    missing: list[str]  # what the log does not say


class LogCues(NamedTuple):
    pattern: str
    # Compilers are built on each other, so one log has the cues of several. The highest rank wins.
    rank: int = 10
    framework: str | None = None  # to write the spec in, if the log names none and any will do
    settings: Callable[[str, str], LogSettings] | None = None  # from the log's text and the framework
