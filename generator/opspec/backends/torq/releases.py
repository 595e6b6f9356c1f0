"""The releases of Torq."""

from collections.abc import Collection

from packaging.version import Version

from opspec.backends.releases import Package


def _runtime(release: Version, modules: Collection[str]) -> list[str]:
    return [f"torq-runtime=={release}"]


COMPILER = Package("torq-compiler", _runtime)
PACKAGES = dict.fromkeys(("torch", "jax", "mlir"), COMPILER)
