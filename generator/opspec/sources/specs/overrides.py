"""`--set KEY=VALUE`: a spec with some values replaced, read and checked as if its file held them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from opspec.core.errors import SpecError
from opspec.core.spec import Key, Spec
from opspec.sources.specs import files, text
from opspec.sources.specs.check import normalise
from opspec.sources.specs.schema import to_spec

# What the command line and the API take: ["target=tt"], or {"target": "tt", "inputs.x": [8, 16]}.
Assignments = Iterable[str] | Mapping[str, Any]

# The names in these mappings are the compiler's, and may hold dots, as in triton.cudagraphs.
_OF_THE_COMPILER = (["compile", "options"], ["compile", "torch_options"])
_NOWHERE = (0, 0)  # the line and column of a value that is not in the file; see Spec.locate


class Override(NamedTuple):
    key: tuple[str, ...]
    value: Any  # text is YAML; anything else is the value itself


def parse(assignments: Assignments) -> tuple[Override, ...]:
    if isinstance(assignments, Mapping):
        return tuple(Override(_key(name), value) for name, value in assignments.items())
    overrides = []
    for assignment in [assignments] if isinstance(assignments, str) else assignments:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise SpecError(f"--set {assignment}: write KEY=VALUE, as in --set compile.mode=lazy")
        overrides.append(Override(_key(name), value))
    return tuple(overrides)


def _key(name: str) -> tuple[str, ...]:
    parts = name.strip().split(".")
    if not all(re.fullmatch(r"[\w/-]+", part) for part in parts):
        raise SpecError(f"--set: {name!r} is no key; write one as compile.mode")
    return (*parts[:2], ".".join(parts[2:])) if parts[2:] and parts[:2] in _OF_THE_COMPILER else tuple(parts)


def apply(spec: Spec, overrides: Sequence[Override]) -> Spec:
    """Keys follow the long forms, so inputs.x.dtype works also where the file says `x: [8, 16]`."""
    if not overrides:
        return spec
    return _checked(_node(spec.data, (), spec.places), overrides, spec.path, spec.name)


def read(path: Path, overrides: Sequence[Override]) -> list[Spec]:
    try:
        specs = files.read(path)
    except SpecError:
        # An override may fill a gap, such as the `target: "?"` of a draft.
        if not overrides or len(documents := text.read_documents(path)) != 1:
            raise
        return [_checked(documents[0], overrides, path, path.stem)]
    return [apply(spec, overrides) for spec in specs]


def _checked(document: yaml.Node, overrides: Sequence[Override], path: Path, name: str) -> Spec:
    for override in overrides:
        document = _put(document, override.key, _value(override))
    return normalise(to_spec(document, path, name))


def _value(override: Override) -> yaml.Node:
    """Text is read under its own key, which is how the reader knows that `op: x[:, 0]` is Python."""
    key, value = override
    if not isinstance(value, str):
        return _node(value, (), {})
    if "\n" in value.strip() and not value.startswith(("|", ">", "[", "{", '"', "'")):
        return _node(value, (), {})  # several lines of code, which YAML would fold into one
    keys = "\n".join(f"{' ' * depth}{part}:" for depth, part in enumerate(key))
    node = text.parse_documents(f"{keys} {value}", Path(f"--set {'.'.join(key)}"))[0]
    for _ in key:
        node = node.value[0][1]
    return _unplaced(node)


def _put(parent: yaml.Node | None, key: tuple[str, ...], value: yaml.Node) -> yaml.Node:
    """A copy, since an alias may share the node with another key."""
    if not key:
        return value
    head, rest = key[0], key[1:]
    if isinstance(parent, yaml.SequenceNode) and head.isdecimal() and int(head) < len(parent.value):
        items = list(parent.value)
        items[int(head)] = _put(items[int(head)], rest, value)
        return yaml.SequenceNode("", items, parent.start_mark)
    entries = list(parent.value) if isinstance(parent, yaml.MappingNode) else []
    index = next((n for n, (name, _) in enumerate(entries) if name.value == head), len(entries))
    old = entries[index][1] if index < len(entries) else None
    entries[index : index + 1] = [(_node(head, (), {}), _put(old, rest, value))]
    return yaml.MappingNode("", entries, parent.start_mark if parent else _mark(_NOWHERE))


def _node(value: Any, key: Key, places: Mapping[Key, tuple[int, int]]) -> yaml.Node:
    """Data as the reader's input, each value at the place where it was written."""
    mark = _mark(next((places[key[:n]] for n in range(len(key), -1, -1) if key[:n] in places), _NOWHERE))
    if isinstance(value, Mapping):
        names = [(_node(str(name), (*key, name), places), name) for name in value]
        return yaml.MappingNode("", [(node, _node(value[n], (*key, n), places)) for node, n in names], mark)
    if isinstance(value, list | tuple):
        return yaml.SequenceNode("", [_node(item, (*key, n), places) for n, item in enumerate(value)], mark)
    return yaml.ScalarNode("", str(value), mark, style='"' if isinstance(value, str) else None)


def _unplaced(node: yaml.Node) -> yaml.Node:
    if node.start_mark.line >= 0:  # else an alias has led back to it
        node.start_mark = _mark(_NOWHERE)
        for item in node.value if isinstance(node, yaml.CollectionNode) else ():
            for inner in item if isinstance(item, tuple) else [item]:
                _unplaced(inner)
    return node


def _mark(place: tuple[int, int]) -> yaml.Mark:
    return yaml.Mark("", 0, place[0] - 1, place[1] - 1, None, 0)
