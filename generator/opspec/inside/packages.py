"""What is installed, found without importing any of it."""

import importlib.util
import os
import platform
import re
import sys
from importlib import metadata
from pathlib import Path
from typing import Any


def finds(module: str) -> bool:
    return importlib.util.find_spec(module) is not None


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
        "sealed": all("-packages" in origin for origin in origins.values() if origin),
    }
