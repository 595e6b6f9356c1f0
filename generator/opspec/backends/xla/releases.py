"""XLA has no releases of its own: each framework brings it along."""

from opspec.backends.frameworks.releases import JAX, TORCH_XLA

PACKAGES = {"torch": TORCH_XLA, "jax": JAX, "mlir": JAX}
