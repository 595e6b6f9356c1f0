"""The releases of Torq."""

from packaging.version import Version

from opspec.backends.releases import Needs, Package


def _runtime(release: Version, needs: Needs) -> list[str]:
    return [f"torq-runtime=={release}"]


COMPILER = Package("torq-compiler", _runtime)
PACKAGES = dict.fromkeys(("torch", "jax", "mlir"), COMPILER)
