"""From a file to YAML nodes, with pasted errors and Python kept whole."""

import json
import re
from pathlib import Path

import yaml

from opspec.core.errors import SpecError

MAX_BYTES = 1 << 20  # far above any spec; long MLIR and values belong in files of their own
MAX_DEPTH = 32

_FREE_TEXT = {
    "": {"op", "description", "source", "reference"},
    "op": {"call", "constructor"},
    "expect": {"error", "regex"},
    "target": {"command"},
}
_ENTRY = re.compile(r"( *)([A-Za-z_]\w*) *:(?:[ \t]+(.*?))?\s*")
# Values that are YAML on purpose: quoted whole or over several lines, a block, an alias or an anchor.
_DELIBERATE = re.compile(
    r"""(?:"(?:[^"\\]|\\.)*+(?:"(?:\s+\#.*)?|\\)? | '(?:[^']|'')*+(?:'(?:\s+\#.*)?)?
      | [|>][-+\d]*(?:\s+\#.*)? | \*[\w-]+ | &[\w-]+(?:\s.*)?)""",
    re.VERBOSE,
)
_HINTS = {
    "unknown escape": "inside double quotes a backslash is an escape; use single quotes",
    "mapping values": "check the indentation, and put quotes around text that holds ': '",
    "flow": "check the brackets; inside {...} and [...], text that holds , : [ or { needs quotes",
    "quoted scalar": "a quote is not closed",
    "block mapping": "check the indentation, and any quotes inside quoted text",
    "simple key": "each line needs a key and ': '",
}


def read_documents(path: Path) -> list[yaml.Node]:
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
        if len(raw) > MAX_BYTES:
            raise SpecError(f"{path}:1:1: a spec may hold at most 1 MiB; put MLIR and values in files")
        return parse_documents(raw.decode("utf-8-sig"), path)
    except OSError as error:
        raise SpecError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise SpecError(f"{path}:{line}:1: the file is not UTF-8; save it as UTF-8") from None


def parse_documents(text: str, path: Path) -> list[yaml.Node]:
    text = _quote_free_text(re.split(r"\r\n|\r|\n", text), path)
    try:
        _refuse_deep_nesting(text, path)
        # The base loader leaves every scalar as text: the schema, not YAML, says what is a number.
        nodes = yaml.compose_all(text, Loader=yaml.CBaseLoader)
        return [node for node in nodes if node.value != ""]
    except yaml.MarkedYAMLError as error:
        mark, problem = error.problem_mark, f"{error.problem} {error.context or ''}".strip()
        hint = next((f"; {hint}" for cue, hint in _HINTS.items() if cue in problem), "")
        place = f"{mark.line + 1}:{mark.column + 1}" if mark else "1:1"
        raise SpecError(f"{path}:{place}: not YAML: {problem}{hint}") from None
    except yaml.YAMLError:
        raise SpecError(f"{path}:1:1: the file holds control characters; save it as plain UTF-8") from None


def _refuse_deep_nesting(text: str, path: Path) -> None:
    """libyaml builds nodes by recursion, so depth is counted on its events first."""
    depth = 0
    for event in yaml.parse(text, Loader=yaml.CBaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            line = event.start_mark.line + 1 if event.start_mark else 1
            raise SpecError(f"{path}:{line}:1: a spec may nest at most {MAX_DEPTH} levels deep")


def _quote_free_text(lines: list[str], path: Path) -> str:
    """YAML would cut or reject unquoted text at ': ' and ' #'. Line numbers stay as they are."""
    section, number = "", 0
    while number < len(lines):
        line, start = lines[number], number
        number += 1
        if odd := re.match(r" *([\t\u00a0])\s*[^\s#]", line):
            name = "a tab" if odd[1] == "\t" else "a non-breaking space"
            raise SpecError(f"{path}:{number}:{odd.end(1)}: {name} in the indentation; use spaces")
        if line.startswith("```"):
            raise SpecError(f"{path}:{number}:1: a Markdown fence; remove the lines that start with ```")
        if odd := re.match(r" *\w+:\u00a0", line):
            raise SpecError(f"{path}:{number}:{odd.end()}: a non-breaking space after the key; use a space")
        if not (entry := _ENTRY.fullmatch(line)):
            continue
        indent, key, value = entry[1], entry[2].lower(), entry[3] or ""
        free = key in _FREE_TEXT.get(section if indent else "", ())
        section = section if indent else key
        if not free and (
            shape := re.match(r"tensor<.*>", value)
        ):  # its layout, `, #ttnn_layout`, is no comment
            lines[start] = line[: entry.start(3)] + json.dumps(shape[0])
            continue
        if not value or value.startswith(("#", "&")) or not (free or value[0] in "|>"):
            continue
        while number < len(lines) and _continues(lines[number], indent):
            number += 1
        collection = (key, value[0]) in {("op", "{"), ("command", "[")}
        if collection or _DELIBERATE.fullmatch(value):
            continue
        value = " ".join([value, *(more.strip() for more in lines[start + 1 : number] if more.strip())])
        lines[start + 1 : number] = [""] * (number - start - 1)
        value = _without_comment(key, value, f"{path}:{start + 1}:{entry.start(3) + 1}")
        lines[start] = line[: entry.start(3)] + json.dumps(value, ensure_ascii=False)
    return "\n".join(lines)


def _continues(line: str, indent: str) -> bool:
    return not line.strip() or line.startswith((indent + " ", indent + "\t"))


def _without_comment(key: str, value: str, place: str) -> str:
    if key != "description" and value[0] in "\u201c\u201d\u2018\u2019":
        raise SpecError(f"{place}: {key}: {value!r} has typographic quotes; use \" or '")
    if key in ("error", "regex", "command") and re.search(r"\s#", value):
        raise SpecError(f"{place}: {key}: ' #' in {value!r} may be text or a comment; put the text in quotes")
    return re.sub(r"\s+#.*", "", value) if key == "source" else value
