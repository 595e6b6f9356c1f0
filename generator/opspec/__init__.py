"""From a short YAML spec to a repro script, MLIR and the minimal failing case.

The API is imported at its first use, so that the command line starts quickly.
"""

import importlib
from typing import TYPE_CHECKING, Any

from opspec.core.errors import OpspecError, SpecError, Unavailable

if TYPE_CHECKING:
    from opspec.api import (
        bisect,
        capture,
        cases,
        clean,
        doctor,
        draft,
        explain,
        fuzz,
        generate,
        isolate,
        load,
        minimize,
        parse,
        run,
        script,
        sweep,
        validate,
    )
    from opspec.core.spec import Spec
    from opspec.jobs.findings import Finding
    from opspec.jobs.run import Result

__all__ = [
    "Finding", "OpspecError", "Result", "Spec", "SpecError", "Unavailable", "bisect", "capture", "cases",
    "clean", "doctor", "draft", "explain", "fuzz", "generate", "isolate", "load", "minimize", "parse", "run",
    "script", "sweep", "validate",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'opspec' has no attribute {name!r}")
    return getattr(importlib.import_module("opspec.api"), name)
