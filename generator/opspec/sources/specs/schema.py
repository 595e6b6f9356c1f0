"""From YAML nodes to plain data: schema.json decides each value's type, then checks the whole."""

import json
import re
from functools import cache
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from opspec.core.errors import suggest
from opspec.core.spec import Key, Spec
from opspec.sources.specs.text import MAX_DEPTH

if TYPE_CHECKING:
    from jsonschema import ValidationError
    from jsonschema.protocols import Validator

MAX_VALUES = 100_000  # counted with aliases expanded, so that a few lines cannot stand for billions
_MAY_BE_EMPTY = ("description", "source", "imports", "inputs")  # as a template leaves them

Schema = dict[str, Any]
_INTEGER = re.compile(r"[-+]?(?:0|[1-9]\d{0,18}(?:_\d{3})*)", re.ASCII)
_FLOAT = re.compile(
    r"[-+]?(?:(?:(?:0|[1-9]\d*)\.\d*|\.\d+|\d+(?=e))(?:e[-+]?\d+)?|\.?inf|\.?nan)", re.I | re.A
)
_BOOLEANS = {"true": True, "false": False}
_SWITCHES = {"yes": True, "on": True, "no": False, "off": False}
_NOUNS = {"object": "a mapping", "array": "a list", "string": "text", "integer": "a whole number"}
_NOUNS |= {"number": "a number", "boolean": "true or false", "null": "nothing"}


@cache
def schema() -> Schema:
    loaded: Schema = json.loads(resources.files(__package__).joinpath("schema.json").read_text())
    return loaded


@cache
def _validator() -> "Validator":
    from jsonschema import Draft202012Validator  # slow to import, and --help has no use for it

    return Draft202012Validator(schema())


def to_spec(node: yaml.Node, path: Path, name: str) -> Spec:
    """The document as a spec that the schema accepts, not yet in normal form."""
    reader = _Reader(path, name)
    spec = Spec(reader.read(node, schema(), ()), path, name, reader.places)
    if isinstance(spec.data, list):
        raise spec.error((), "a spec is a mapping, not a list; put a line '---' between several specs")
    for key in _MAY_BE_EMPTY if isinstance(spec.data, dict) else ():
        if spec.data.get(key, "") is None:
            del spec.data[key]
    if errors := list(_validator().iter_errors(spec.data)):
        first = max(errors, key=lambda error: len(error.absolute_path))
        raise spec.error(tuple(first.absolute_path), _explain(first))
    return spec


class _Reader:
    def __init__(self, path: Path, name: str) -> None:
        self.places: dict[Key, tuple[int, int]] = {}
        self.error = Spec({}, path, name, self.places).error

    def read(self, node: yaml.Node, rules: Schema, key: Key) -> Any:
        self._note(key, node)
        if len(self.places) > MAX_VALUES or len(key) > MAX_DEPTH:
            raise self.error(
                key[:1], f"with its aliases, more than {MAX_VALUES} values or {MAX_DEPTH} levels"
            )
        if "$ref" in rules:
            rules = schema()["$defs"][rules["$ref"].rpartition("/")[2]]
        if isinstance(node, yaml.SequenceNode):
            return [self.read(item, rules.get("items", {}), (*key, n)) for n, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, rules, key)
        return _scalar(node.value, rules, quoted=bool(getattr(node, "style", None)))

    def _note(self, key: Key, node: yaml.Node) -> None:
        self.places[key] = (node.start_mark.line + 1, node.start_mark.column + 1)

    def _mapping(self, node: yaml.MappingNode, rules: Schema, key: Key) -> dict[str, Any]:
        known, others = rules.get("properties", {}), rules.get("additionalProperties", {})
        merged, own = dict[str, Any](), dict[str, Any]()
        for name_node, value in node.value:
            if not isinstance(name_node, yaml.ScalarNode):
                raise self.error(key, "braces in text need quotes around the text")
            name = name_node.value.lower() if name_node.value.lower() in known else name_node.value
            if name == "<<" and isinstance(value, yaml.MappingNode):
                merged |= self.read(value, rules, (*key, name))
                continue
            earlier = self.places.get((*key, name), (0, 0))[0]
            self._note((*key, name), name_node)
            if name in own:
                raise self.error((*key, name), f"duplicate key {name!r}, first given on line {earlier}")
            if name not in known and others is False:
                raise self.error((*key, name), f"unknown key {name!r}; {_hint(name, known)}")
            own[name] = self.read(value, known.get(name, others), (*key, name))
        return merged | own


def _hint(name: str, known: Schema) -> str:
    if not re.fullmatch(r"[\w-]+", name):
        return "put a space after ':', and inside {...} put quotes around text that holds a comma"
    hint = suggest(name, known)
    homes = [home for home, rules in schema()["properties"].items() if name in rules.get("properties", ())]
    if homes and not hint.startswith("did"):
        return f"did you mean to indent it under {homes[0]!r}?"
    return hint


def _scalar(text: str, rules: Schema, quoted: bool) -> Any:
    types = rules.get("type", "string")
    if rules.get("x-verbatim") or (quoted and "string" in types):
        return text
    word = text.lower()
    if word in rules.get("enum", ()):
        return word
    if ("integer" in types or "number" in types) and _INTEGER.fullmatch(text):
        return int(text)
    if "number" in types and _FLOAT.fullmatch(text):
        return float(word.replace(".inf", "inf").replace(".nan", "nan"))
    if "boolean" in types and word in (_BOOLEANS if "string" in types else _BOOLEANS | _SWITCHES):
        return (_BOOLEANS | _SWITCHES)[word]
    return None if word == "" or ("null" in types and word in ("null", "none", "~")) else text


def _explain(error: "ValidationError") -> str:
    value, rule = error.instance, error.validator_value
    shown = "nothing" if value is None else repr(value)[:200]
    match error.validator, rule:
        case "type", str(types) | [*types]:
            names = [types] if isinstance(types, str) else types
            return f"expected {' or '.join(_NOUNS[name] for name in names)}, got {shown}"
        case "enum", [*choices]:
            return (
                f"{shown} is not allowed; {suggest(value, [json.dumps(c).strip(chr(34)) for c in choices])}"
            )
        case "required", [*names] if isinstance(value, dict):
            return f"the key {next(name for name in names if name not in value)!r} is missing"
        case "pattern", _:
            return f"{shown} is not a name; use letters, digits and _"
        case "maxItems", _:
            return f"at most {rule} entries are allowed, got {shown}"
        case "maxProperties", _:
            return f"give only one of {shown}"
    return error.message[:300]
