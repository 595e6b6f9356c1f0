"""What is installed, found without importing any of it."""

import importlib.util
import os
import platform
import sys
from importlib import metadata
from typing import Any


def describe(distributions: list[str], modules: list[str]) -> dict[str, Any]:
    versions = {"python": platform.python_version()}
    for name in distributions:
        try:
            versions[name] = metadata.version(name)
        except metadata.PackageNotFoundError:
            continue
    specs = {name: importlib.util.find_spec(name) for name in modules}
    origins = {name: spec.origin or "" for name, spec in specs.items() if spec}
    return {
        "versions": versions,
        "modules": sorted(origins),
        "bin": os.path.dirname(sys.executable),
        # Installing anything changes the time of its folder, also where the version stays the same.
        "stamp": [os.stat(entry).st_mtime_ns for entry in sys.path if os.path.isdir(entry)],
        "sealed": all("-packages" in origin for origin in origins.values() if origin),
    }
