"""A spec: the parsed file in normal form, and where each value stood."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from opspec.errors import SpecError
from opspec.spec.code import evaluate

Key = tuple[str | int, ...]
REMOVE: Any = object()


@dataclass(frozen=True)
class Spec:
    data: dict[str, Any]
    path: Path
    name: str
    places: Mapping[Key, tuple[int, int]] = field(default_factory=dict, repr=False, compare=False)

    @property
    def folder(self) -> Path:
        return self.path.absolute().parent

    @property
    def label(self) -> str:
        """The path, and for one of several specs in a file its number."""
        return f"{self.path}{self.name.removeprefix(self.path.stem).replace('-', '#')}"

    @property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Of each input, with dims put in."""
        dims, inputs = self.dims, self.data.get("inputs", {})
        return {name: tuple(evaluate(dim, dims) for dim in entry["shape"]) for name, entry in inputs.items()}

    @property
    def op_text(self) -> str:
        """The op, for a heading."""
        return str(self.get("op", "constructor") or self.get("op", "call") or "an MLIR module")

    @property
    def dims(self) -> dict[str, int]:
        return {name: dim["value"] for name, dim in self.data.get("dims", {}).items()}

    def get(self, *key: str | int, default: Any = None) -> Any:
        value: Any = self.data
        for part in key:
            if not isinstance(value, dict | list) or (isinstance(value, dict) and part not in value):
                return default
            value = value[part]  # type: ignore[index]
        return value

    def edit(self, changes: Mapping[Key, Any]) -> "Spec":
        """A copy with new values; REMOVE deletes a key, and its parents once they are empty."""
        data = dict(self.data)
        for key, value in changes.items():
            _put(data, key, value)
        return replace(self, data=data)

    def locate(self, key: Key, message: str) -> str:
        place = next(
            (self.places[key[:n]] for n in range(len(key), -1, -1) if key[:n] in self.places), (1, 1)
        )
        dotted = ".".join(str(part) for part in key)
        return f"{self.path}:{place[0]}:{place[1]}: {dotted + ': ' if dotted else ''}{message}"

    def error(self, key: Key, message: str) -> SpecError:
        return SpecError(self.locate(key, message))


def _put(parent: Any, key: Key, value: Any) -> None:
    head, rest = key[0], key[1:]
    if rest:
        child = parent[head] = copy.copy(parent.get(head, {}) if isinstance(parent, dict) else parent[head])
        _put(child, rest, value)
        if value is REMOVE and not child:
            del parent[head]
    elif value is REMOVE:
        parent.pop(head, None)
    else:
        parent[head] = value
