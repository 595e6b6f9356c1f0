"""What is installed, found without importing any of it."""

import contextlib
import importlib.util
import os
import platform
import re
import sys
import sysconfig
from importlib import metadata
from pathlib import Path
from typing import Any


def finds(module: str) -> bool:
    return importlib.util.find_spec(module) is not None


def editable_places(modules: list[str]) -> dict[str, list[str]]:
    """The file or the folders of each module that exists. Empty for one that is installed as a copy."""
    importlib.invalidate_caches()
    places = {}
    for name in modules:
        with contextlib.suppress(ImportError, ValueError):
            if spec := importlib.util.find_spec(name):
                paths = spec.submodule_search_locations or [spec.origin or ""]
                places[name] = [path for path in paths if os.path.exists(path) and not _is_installed(path)]
    return places


def _is_installed(path: str) -> bool:
    standard = sysconfig.get_path("stdlib")
    return bool({"site-packages", "dist-packages"} & set(Path(path).parts)) or Path(path).is_relative_to(
        standard
    )


def _versions() -> dict[str, str]:
    """Of every distribution. A folder's name has both, and is far quicker to read than its metadata."""
    versions = {}
    for entry in filter(os.path.isdir, reversed(sys.path)):
        for path in Path(entry).glob("*.*-info"):
            name, _, version = path.stem.partition("-")
            if path.suffix != ".dist-info":
                version = metadata.PathDistribution(path).version
            versions[re.sub(r"[_.]", "-", name.lower())] = version
    return versions | {"python": platform.python_version()}


def describe(modules: list[str]) -> dict[str, Any]:
    specs = {name: importlib.util.find_spec(name) for name in modules}
    origins = {name: spec.origin or "" for name, spec in specs.items() if spec}
    return {
        "versions": _versions(),
        "modules": sorted(origins),
        "bin": os.path.dirname(sys.executable),
        # Installing anything changes the time of its folder, also where the version stays the same.
        "stamp": [os.stat(entry).st_mtime_ns for entry in sys.path if os.path.isdir(entry)],
        "sealed": all(_is_installed(origin) for origin in origins.values() if origin),
    }
