"""Frameworks: how each builds an op and its inputs, runs the reference and compares."""

from collections.abc import Iterable
from pathlib import Path

from opspec.backends.frameworks.base import Framework
from opspec.backends.frameworks.jax import Jax
from opspec.backends.frameworks.mlir import Mlir
from opspec.backends.frameworks.torch import Torch
from opspec.core.case import Case
from opspec.core.failure import Kind
from opspec.core.script import Script

__all__ = ["ALWAYS", "FRAMEWORKS", "Framework", "Jax", "Torch", "begin"]

FRAMEWORKS: dict[str, type[Framework]] = {"torch": Torch, "jax": Jax, "mlir": Mlir}
ALWAYS = (Kind.SHAPE, Kind.DTYPE, Kind.VALUES)  # the mismatches that every target must avoid


def begin(case: Case, home: Path | None = None, kinds: Iterable[Kind] | None = None) -> Framework:
    """The case's framework, with an empty script that will look for these mismatches."""
    script = Script(case, home, env=dict(case.env))
    return FRAMEWORKS[case.framework](script, frozenset(ALWAYS if kinds is None else kinds))
