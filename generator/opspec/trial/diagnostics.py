"""Finds the fatal diagnostic in a process's output: not a wrapper, a recovered error, IR or an echo."""

import re
from typing import NamedTuple

from opspec.core.messages import (
    ANSI,
    HEAP_CORRUPTION,
    HEAP_MESSAGE,
    UNREACHABLE,
    gist,
    is_wrapper,
    signature_of,
    strip_prefixes,
)

_WIDTH = 4000  # of a line; what runs on past this is a dump
_MESSAGE_LINES = 200  # of an exception; the same
_CARET = re.compile(r"[\s|]*+[~^][~^\s]*")  # the line that points into a quoted line of source
_EXCEPTION = re.compile(r"(?P<name>[A-Za-z_][\w.<>]*)(?:: ?(?P<text>.*))?")
_FRAME = re.compile(r'\s+File "(?P<file>[^"]*)", line \d+, in (?P<function>\S+)')
# Lines that a process prints as it ends itself.
_DYING = re.compile(
    r"Check failed|Assertion [`'\"].{0,2000} failed|LLVM ERROR|UNREACHABLE executed|what\(\):"
    r"|panicked at|\bFATL\||^F\d{4} |: F \S+:\d+\]|corrupted |stack smashing"
)
_TT_FATAL = re.compile(r"TT_(?:FATAL|THROW|ASSERT)(?P<block> @)?")
_ERROR = re.compile(
    r"(?:^|[\s:\[|])(?:error|fatal|ERROR|FATAL|Error|Fatal)(?:\[\w+\]|\]|:)|\bERR\||; [A-Z_]{6,}; "
)
_LOGGED = re.compile(
    r"^\W*(?:warn(?:ing)?|info|debug|note|remark)\b|: (?:warning|note|remark):|Warning: |^[IW]\d{4} "
    r"|\| *(?:info|warning|debug) *\||\b(?:INFO|WARN)\||^\[of the next \d+ bytes",
    re.IGNORECASE,
)
_HARMLESS = re.compile(
    _LOGGED.pattern
    + r"|\b(?:recovered|recoverable|retrying|falling back|ignored|ignoring|non-?fatal|continuing)\b",
    re.IGNORECASE,
)
_NOISE = re.compile(
    r"""\s*+(?:$ | [%^}{@#] | // | \*\*\* | --- | module\b | func\.func | "\w+\.\w+"\( | return\b
      | Stack\ dump | \d+\.\s+(?:Program|Running) | PLEASE\ submit | Please\ report | \d+\s+\S+\s+0x[0-9a-f]+
      | \d*\s*\| | backtrace: | info: | Exception\ raised\ from | frame\ \# | Set\ TORCH
      | For\ more | For\ simplicity | Diagnostics: | Invoked\ with | \S+\ =\ \S+\[[\d,]*\])""",
    re.VERBOSE,
)
_END_OF_MESSAGE = re.compile(
    r"\s*(?:\*\*\* Begin stack|Exception raised from|backtrace:|from user code|While executing)"
)


class Diagnostic(NamedTuple):
    signature: str  # masked
    text: str  # as printed; an expected error is looked for in here
    exception: str | None = None  # its class, if Python raised it


def lines_of(output: str) -> list[str]:
    return [line[:_WIDTH] for line in ANSI.sub("", output).replace("\r", "\n").split("\n")]


def after_exit(lines: list[str]) -> Diagnostic | None:
    """For a process that ended with an exit code."""
    start = max(
        (n for n, line in enumerate(lines) if line.startswith("Traceback (most recent")), default=None
    )
    if start is None or not (raised := _exception(lines[start + 1 :])):
        return reported(lines) or dying(lines) or _last_words(lines)
    name, message, function = raised
    if cause := _cpp_error(message):
        return Diagnostic(signature_of(cause), f"{name}: {message[0]}\n{cause}", name)
    message = message[:_MESSAGE_LINES]
    if inner := _tt_fatal(message) or (
        is_wrapper(message[0]) and (reported(message[1:]) or dying(message[1:]))
    ):
        return inner._replace(text="\n".join([f"{name}: {message[0]}", *message[1:]]), exception=name)
    telling = [line for line in message if not is_wrapper(line) and not _NOISE.match(line)]
    only_wraps = is_wrapper(message[0]) and not (telling and message[0].endswith(":"))
    if only_wraps and message[0].strip() and (earlier := reported(lines[:start])):
        return earlier
    # A bare `assert` has no message, and the function that holds it tells two of them apart.
    short = name.rpartition(".")[2]
    first = telling[0] if telling else f"{short}: {message[0]}".strip(": ")
    signature = signature_of(first)
    if not telling or re.fullmatch(r"[\w.]*(?:Error|Exception):?|[\WN]*", signature):
        signature = f"{signature or gist(short)} in {function}"
    elif telling[1:] and (signature.endswith(":") or telling[1].startswith("Error: ")):
        signature += f" {gist(telling[1])}"
    return Diagnostic(signature, "\n".join([f"{name}: {message[0]}", *message[1:]]), name)


def after_signal(lines: list[str], aborted: bool) -> Diagnostic | None:
    """A fault comes unannounced, so only an abort, or an error just before the end, has a message."""
    if aborted:
        return dying(lines) or reported(lines) or _last_words(lines)
    last = [line for line in lines if not _NOISE.match(line)][-2:]
    return dying(last) or reported(last)


def _exception(lines: list[str]) -> tuple[str, list[str], str] | None:
    function = ""
    for n, line in enumerate(lines):
        if frame := _FRAME.match(line):
            function = frame["function"]
        elif not line.startswith(" ") and (raised := _EXCEPTION.fullmatch(line)):
            rest = lines[n + 1 :]
            end = next((k for k, more in enumerate(rest) if _END_OF_MESSAGE.match(more)), len(rest))
            return raised["name"], [raised["text"] or "", *_without_echoes(rest[:end])], function
    return None


def _cpp_error(message: list[str]) -> str | None:
    """Inductor quotes its whole command line and all that g++ printed. Later errors follow from the first."""
    if not any(line.endswith("C++ compile error") for line in message[:2]):
        return None
    return next((strip_prefixes(line) for line in message if _is_error(line) and not is_wrapper(line)), None)


def _without_echoes(lines: list[str]) -> list[str]:
    """Drops a quoted source line, known by the caret below it, and the dump that follows a note."""
    kept, in_dump = [], False
    for line, below in zip(lines, [*lines[1:], ""], strict=False):
        in_dump = "see current operation" in line or (in_dump and bool(re.match(r'[\s"}^%]', line)))
        is_echo = _CARET.fullmatch(below) or _CARET.fullmatch(line)
        if not in_dump and not is_echo and not re.match(r"\s*[%^]", line):
            kept.append(line)
    return kept


def dying(lines: list[str]) -> Diagnostic | None:
    if heap := next(filter(HEAP_MESSAGE.search, lines), None):  # whatever dies after this dies of it
        return Diagnostic(HEAP_CORRUPTION, heap)
    start = max(
        (n for n, line in enumerate(lines) if _DYING.search(line) and not _NOISE.match(line)), default=None
    )
    if start is None:
        return None
    if "what():" in lines[start] and (fatal := _tt_fatal(lines[start:])):
        return fatal
    if place := UNREACHABLE.search(lines[start]):
        return _unreachable(lines[start - 1] if start else "", place)
    more = [line for line in lines[start + 1 : start + 3] if not _NOISE.match(line)]
    line = lines[start]
    # glibc's assert starts with the program, the file and a whole C++ function signature.
    return Diagnostic(signature_of(line[max(line.find("Assertion "), 0) :]), "\n".join([line, *more]))


def _unreachable(above: str, place: re.Match[str]) -> Diagnostic:
    """Known by its message and file, which outlast a new release; with no message, by its line too."""
    said = place.string[: place.start()].strip() or above
    where = f"UNREACHABLE in {place['file'] or 'an unnamed file'}"
    if _NOISE.match(said) or _LOGGED.search(said):
        return Diagnostic(f"{where}:{place['line']}" if place["line"] else where, place[0])
    return Diagnostic(f"{gist(said)}; {where}", f"{said}\n{place[0]}")


def _tt_fatal(lines: list[str]) -> Diagnostic | None:
    """The last one: tt-mlir's optimiser provokes and survives many."""
    for n in reversed(range(len(lines))):
        if found := _TT_FATAL.search(lines[n]):
            block = lines[n : n + 3] if found["block"] and lines[n + 1 : n + 2] == ["info:"] else [lines[n]]
            return Diagnostic(gist(block[-1].replace("{TT_", "TT_")), "\n".join(block))
    return None


def reported(lines: list[str]) -> Diagnostic | None:
    """The `error:` lines of a compiler, or Tenstorrent's last fatal if that came later."""
    lines = _without_echoes(lines)
    places = [n for n, line in enumerate(lines) if _is_error(line)]
    causes = [n for n in places if not is_wrapper(lines[n])]
    if fatal := _tt_fatal(lines[causes[-1] if causes else 0 :]):
        return fatal
    if not causes:
        return None
    causes = [n for n in causes if re.search("fatal", lines[n][:120], re.IGNORECASE)] or causes
    if len(causes) > 50:
        causes = causes[:25] + causes[-25:]
    details = [
        line for n in causes for line in lines[n + 1 : n + 2] if line[:1].isspace() and _is_telling(line)
    ]
    signatures = list(dict.fromkeys(signature_of(lines[n]) for n in causes))
    return Diagnostic("; ".join(signatures[:3]), "\n".join([*(lines[n] for n in causes), *details]))


def _is_error(line: str) -> bool:
    if not _ERROR.search(line[:600]) or _NOISE.match(line) or _TT_FATAL.search(line):
        return False
    # MLIR's own diagnostics are errors whatever words they hold.
    return bool(re.search(r"(?:\d|\)): error: ", line) or not _HARMLESS.search(line))


def _is_telling(line: str) -> bool:
    return not (_NOISE.match(line) or _HARMLESS.search(line) or is_wrapper(strip_prefixes(line)))


def _last_words(lines: list[str]) -> Diagnostic | None:
    """For a program that marks no line as an error."""
    last = [line for line in _without_echoes(lines)[-2000:] if _is_telling(line)][-5:]
    grave = [
        line for line in last if re.search(r"fail|error|cannot|invalid|exceed|out of|unsupp|not ", line, re.I)
    ]
    last = grave or last[-1:]
    return Diagnostic("; ".join(dict.fromkeys(map(gist, last))), "\n".join(last)) if last else None
