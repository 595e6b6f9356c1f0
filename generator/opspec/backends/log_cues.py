"""How `draft` knows a target in a log, and reads the ops that the target prints."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from opspec.core.spec import MISSING

Sizes = Sequence[int | str]  # a size that the log does not give is MISSING


class LoggedInput(NamedTuple):
    shape: Sizes = MISSING  # MISSING itself if not even the rank is known
    dtype: str | None = None
    more: Mapping[str, Any] = {}  # other keys of its entry in the spec, as layout


class LoggedOp(NamedTuple):
    """What a log says of the op that failed. The code is built from numbers and known names only."""

    code: str  # over the names that `input_name` gives; MISSING if the log does not say enough
    inputs: Sequence[LoggedInput] = (LoggedInput(),)
    framework: str | None = None  # that the code is written in, if it matters
    key: str = "call"  # of `op` in the spec
    missing: Sequence[str] = ()
    keys: Mapping[str, Any] = {}  # others of the spec, as mesh


def input_name(place: int) -> str:
    return "xyzuvw"[place] if place < 6 else f"x{place}"


class Excerpt(NamedTuple):
    message: str  # of the failure
    ending: str  # the lines around it, from the start of its traceback if it has one
    whole: str  # with the log's first lines, and the last megabytes before the failure


class Stall(NamedTuple):
    """A compiler's own complaint that it is taking too long."""

    message: str
    timeout: int | None  # seconds that it would surely pass


class LogSettings(NamedTuple):
    compile: dict[str, Any]  # the spec's section of that name
    missing: list[str]  # what the log does not say


Reader = Callable[[Excerpt], LoggedOp | None]


class LogCues(NamedTuple):
    pattern: str
    # Compilers are built on each other, so one log has the cues of several. The highest rank wins.
    rank: int = 10
    framework: str | None = None  # to write the spec in, if the log names none and any will do
    settings: Callable[[str, str], LogSettings] | None = None  # from the log's text and the framework
    hint: str | None = None  # a pattern that counts only if no target's `pattern` is found
    # For the same reason, the following are tried on every log, whichever target it is of.
    readers: Sequence[Reader] = ()  # each finds the op with its arguments
    guessers: Sequence[Reader] = ()  # each finds less, and so comes after a traceback's source lines
    stall_words: Sequence[bytes] = ()  # where to look for a stall
    stall: Callable[[str], Stall | None] | None = None
