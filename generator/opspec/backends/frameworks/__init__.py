"""Frameworks: how each builds an op and its inputs, runs the reference and compares."""

from pathlib import Path

from opspec.backends.frameworks.base import Framework
from opspec.backends.frameworks.jax import Jax
from opspec.backends.frameworks.mlir import Mlir
from opspec.backends.frameworks.torch import Torch
from opspec.core.case import Case
from opspec.core.script import Script

__all__ = ["FRAMEWORKS", "Framework", "Jax", "Torch", "begin"]

FRAMEWORKS: dict[str, type[Framework]] = {"torch": Torch, "jax": Jax, "mlir": Mlir}


def begin(case: Case, home: Path | None = None) -> Framework:
    """The case's framework, with an empty script."""
    return FRAMEWORKS[case.framework](Script(case, home, env=dict(case.env)))
