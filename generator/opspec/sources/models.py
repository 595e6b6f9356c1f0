"""What `sweep` takes from disk: specs, MLIR files, and folders of either."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from opspec.backends.registry import all_targets
from opspec.core.errors import SpecError
from opspec.sources.specs import files
from opspec.sources.specs.load import Loaded, load_file, overridden
from opspec.sources.specs.overrides import Override

_MODULES = (".mlir", ".hlo")
_SPECS = (".yaml", ".yml")
_HEAD = 1 << 16  # bytes of a module in which its compiler is looked for


def load_models(paths: Iterable[Path], overrides: Sequence[Override] = ()) -> Iterator[Loaded]:
    """One wrong file does not stop the rest."""
    for file in dict.fromkeys(file for path in paths for file in _files(path)):
        is_module = file.suffix.lower() in _MODULES
        yield _load_module(file, overrides) if is_module else load_file(file, overrides=overrides)


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = [
        file
        for file in sorted(path.rglob("*"))
        if file.suffix.lower() in (*_MODULES, *_SPECS)
        if not any(part.startswith(".") for part in file.relative_to(path).parts)
    ]
    if not found:
        raise SpecError(f"{path}: this folder holds no .yaml or .mlir file")
    return found


def _load_module(path: Path, overrides: Sequence[Override]) -> Loaded:
    with path.open(errors="replace") as file:
        data = {"framework": "mlir", "op": {"mlir": path.name}} | _target_of_dump(file.read(_HEAD))
    try:
        (spec,) = files.parse(json.dumps(data, ensure_ascii=False), path)
        return Loaded(path, Path(), [overridden(spec, overrides)], [])
    except SpecError as error:
        return Loaded(path, Path(), [], [], str(error))


def _target_of_dump(text: str) -> dict[str, str]:
    """A compiler's dump has that compiler's attributes. Any other module goes to the default target."""
    marked = (target for target in all_targets() if target.dump_cue and re.search(target.dump_cue, text))
    return next(({"target": target.name} for target in marked), {})
