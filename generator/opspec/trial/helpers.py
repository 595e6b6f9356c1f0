"""Finds a script's helpers: the modules that it imports and that the user may edit.

They lie beside the spec, on PYTHONPATH or in an editable install. What lies in site-packages is not a
helper: it changes only by an install, which the toolchain's stamp shows.
"""

import functools
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from opspec.core import imports
from opspec.core.script import Script
from opspec.inside import packages
from opspec.trial.preload import PACKAGES
from opspec.trial.remote import Remote

Stamp = tuple[tuple[str, int, int], ...]


@dataclass(frozen=True)
class Helpers:
    modules: tuple[str, ...]  # top-level names
    files: tuple[Path, ...]  # theirs, and the script's attachments
    packages: frozenset[str]  # what else they import
    source_trees: tuple[Path, ...]  # the files of those of PACKAGES that are not installed, but checked out


class HelperFinder:
    def __init__(self, interpreter: Remote) -> None:
        self._interpreter = interpreter
        self._places: dict[str, list[str]] = {}

    def of(self, script: Script) -> Helpers:
        """Reads the folders anew each time, since the Python API outlives edits."""
        files = list(script.attachments.values())
        modules = {
            name.split("/")[0].removesuffix(".py") for name in script.attachments if name.endswith(".py")
        }
        pending = {name for own in script.case.imports for name in imports.roots(own)} | _imported_by(files)
        pending |= set() if script.python else set(script.packages) & set(PACKAGES)
        seen, source_trees = set(modules), []
        while pending := pending - seen - sys.stdlib_module_names:
            seen |= pending
            found = {
                name: _code_in(places) for name, places in self._locate(sorted(pending)).items() if places
            }
            source_trees += [path for name in found if name in PACKAGES for path in found[name]]
            helpers = {name: paths for name, paths in found.items() if name not in PACKAGES}
            modules |= helpers.keys()
            files += [path for paths in helpers.values() for path in paths]
            pending = _imported_by(path for paths in helpers.values() for path in paths)
        return Helpers(tuple(sorted(modules)), tuple(files), frozenset(seen - modules), tuple(source_trees))

    def _locate(self, names: list[str]) -> dict[str, list[str]]:
        """A module that is missing or has moved is looked for again."""
        unknown = [
            name
            for name in names
            if name not in self._places or not all(Path(place).exists() for place in self._places[name])
        ]
        if unknown:
            self._places |= self._interpreter.value(packages.editable_places, modules=unknown)
        return {name: self._places.get(name, []) for name in names}


def stamp(files: Iterable[Path]) -> Stamp:
    """The time of change moves with every write, also with one that restores the time of modification."""
    stats = ((path, path.stat()) for path in files if path.is_file())
    return tuple((str(path), stat.st_ctime_ns, stat.st_size) for path, stat in stats)


def _code_in(places: list[str]) -> list[Path]:
    paths = (
        path for place in map(Path, places) for path in (place.rglob("*") if place.is_dir() else [place])
    )
    return sorted(path for path in paths if path.suffix in (".py", ".so"))


def _imported_by(files: Iterable[Path]) -> set[str]:
    return {
        name for entry in stamp(path for path in files if path.suffix == ".py") for name in _roots(*entry)
    }


@functools.lru_cache(maxsize=16384)  # a large project's files; parsing one takes some milliseconds
def _roots(path: str, *_stamp: int) -> frozenset[str]:
    return frozenset(imports.roots(Path(path).read_text(errors="replace")))
