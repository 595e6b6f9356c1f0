"""Frameworks: how each builds an op and its inputs, runs the reference and compares."""

from opspec.render.frameworks.base import Framework
from opspec.render.frameworks.jax import Jax
from opspec.render.frameworks.mlir import Mlir
from opspec.render.frameworks.torch import Torch

__all__ = ["FRAMEWORKS", "Framework", "Jax", "Torch"]

FRAMEWORKS: dict[str, type[Framework]] = {"torch": Torch, "jax": Jax, "mlir": Mlir}
