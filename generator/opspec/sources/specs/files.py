"""Specs to and from files."""

import io
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import yaml

from opspec.core.errors import SpecError
from opspec.core.spec import Spec
from opspec.sources.specs import text
from opspec.sources.specs.check import normalise
from opspec.sources.specs.schema import schema, to_spec


def find(paths: Iterable[Path]) -> Iterator[tuple[Path, Path]]:
    """Each spec file once, with its folder relative to the path that named it."""
    seen = set()
    for path in paths:
        found = [(path, Path())]
        if path.is_dir():
            files = (file for file in sorted(path.rglob("*")) if file.suffix.lower() in (".yaml", ".yml"))
            relative = ((file, file.relative_to(path)) for file in files)
            found = [(file, r.parent) for file, r in relative if not any(p[0] == "." for p in r.parts)]
            if not found:
                raise SpecError(f"{path}: this folder holds no .yaml file")
        for file, folder in found:
            if file.absolute() not in seen:
                seen.add(file.absolute())
                yield file, folder


def read(path: Path) -> list[Spec]:
    """The specs in a file; a line `---` stands between two."""
    return _specs(text.read_documents(path), path)


def parse(source: str, path: Path = Path("spec.yaml")) -> list[Spec]:
    return _specs(text.parse_documents(source, path), path)


def _specs(nodes: list[yaml.Node], path: Path) -> list[Spec]:
    if not nodes:
        raise SpecError(f"{path}:1:1: the file is empty; a spec needs framework and op")
    names = [path.stem] if len(nodes) == 1 else [f"{path.stem}-{n + 1}" for n in range(len(nodes))]
    return [normalise(to_spec(node, path, name)) for node, name in zip(nodes, names, strict=True)]


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, data: str) -> yaml.ScalarNode:
        # Anything but a simple word is quoted, so that it reads back as the same text.
        simple = data.replace("_", "").replace(".", "").isalnum() and data[0].isalpha()
        word = simple and data.lower() not in ("none", "null", "inf", "nan", "true", "false")
        style = "|" if "\n" in data else None if word else "'" if '"' in data else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", data, style=style)


_Dumper.add_representer(str, _Dumper.represent_text)


def _short_input(entry: dict[str, Any]) -> Any:
    if "scalar" in entry:
        return {"scalar": entry["scalar"]}
    return entry["shape"] if entry.keys() == {"shape"} else entry


def dump(data: dict[str, Any]) -> str:
    """A spec's data as a person would write it."""
    ordered = {key: data[key] for key in schema()["properties"] if key in data}
    if "inputs" in data:
        ordered["inputs"] = {name: _short_input(entry) for name, entry in data["inputs"].items()}
    if len(paths := data["op"].get("module_path", ())) == 1:
        ordered["op"] = {**data["op"], "module_path": paths[0]}
    root = _Dumper(io.StringIO(), sort_keys=False).represent_data(ordered)
    for key, section in root.value:
        if key.value == "calls":
            section.flow_style = True
        for _, inner in section.value if isinstance(section, yaml.MappingNode) else ():
            if isinstance(inner, yaml.CollectionNode):
                inner.flow_style = True
    return str(yaml.serialize(root, width=1 << 20, allow_unicode=True))
