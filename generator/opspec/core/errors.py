"""The errors that reach users as a message and exit code 2."""

import difflib
from collections.abc import Iterable


class OpspecError(Exception):
    """Something the user can put right; the message says how."""


class SpecError(OpspecError):
    """A wrong spec. The message starts with file:line:column."""


class Unavailable(OpspecError):
    """A toolchain is missing or broken. The message gives the cure."""


def suggest(word: object, choices: Iterable[str]) -> str:
    """The end of a message about a wrong word: the nearest choice, or all of them."""
    by_lower = {choice.lower(): choice for choice in choices}
    if near := difflib.get_close_matches(str(word).lower(), by_lower, n=1):
        return f"did you mean {by_lower[near[0]]!r}?"
    return f"use one of: {', '.join(by_lower.values())}" if by_lower else "none is defined"
