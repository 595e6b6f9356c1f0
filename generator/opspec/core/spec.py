"""A spec: the parsed file in normal form, and where each value stood."""

import copy
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from opspec.core.code import evaluate
from opspec.core.errors import SpecError

Key = tuple[str | int, ...]
AnyKey = TypeVar("AnyKey", bound=Key)
REMOVE: Any = object()
MISSING = "?"  # what `draft` writes where the log is silent
CODE_KEYS: tuple[Key, ...] = (("op", "constructor"), ("op", "call"), ("reference",))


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

    @property
    def open_inputs(self) -> list[str]:
        """Those with MISSING for their shape, or for one of its sizes."""
        return [name for name, entry in self.data.get("inputs", {}).items() if MISSING in entry["shape"]]

    def trivial(self, size: int = 32) -> "Spec":
        """`x + 1`, compiled as this spec says."""
        data = {key: self.data[key] for key in ("framework", "target", "compile", "grad") if key in self.data}
        data["framework"] = "jax" if data["framework"] == "mlir" else data["framework"]
        return replace(self, data=data | {"op": {"call": "x + 1"}, "inputs": {"x": {"shape": [size, size]}}})

    def with_open_sizes(self, size: int, rank: int) -> "Spec":
        """The spec with this size for each MISSING one, and this rank for each MISSING shape."""
        changes: dict[Key, Any] = {}
        for name in self.open_inputs:
            shape = self.get("inputs", name, "shape")
            sizes = [MISSING] * rank if shape == MISSING else shape
            changes["inputs", name, "shape"] = [size if dim == MISSING else dim for dim in sizes]
        return self.edit(changes)

    def get(self, *key: str | int, default: Any = None) -> Any:
        value: Any = self.data
        for part in key:
            if not isinstance(value, dict | list) or (isinstance(value, dict) and part not in value):
                return default
            value = value[part]  # type: ignore[index]
        return value

    def edit(self, changes: Mapping[AnyKey, Any]) -> "Spec":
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
        where = f"{self.path}:{place[0]}:{place[1]}" if place[0] else f"{self.path} with --set"
        return f"{where}: {dotted + ': ' if dotted else ''}{message}"

    def error(self, key: Key, message: str) -> SpecError:
        return SpecError(self.locate(key, message))


def command_words(command: str | list[str]) -> list[str]:
    return shlex.split(command) if isinstance(command, str) else command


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
