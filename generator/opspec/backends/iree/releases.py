"""The releases of IREE."""

import re
import subprocess

from packaging.version import Version

from opspec.backends.registry import target_named
from opspec.backends.releases import Needs, Package
from opspec.trial.lab import Lab


def _runtime(release: Version, needs: Needs) -> list[str]:
    return [f"iree-base-runtime=={release}"]


def _commit(lab: Lab, release: Version) -> str | None:
    compiler = target_named("iree").find_tool(lab, "iree-compile")
    said = subprocess.run([compiler, "--version"], capture_output=True, text=True, check=False).stdout
    found = re.search(r"@ ([0-9a-f]{40})", said)
    return found[1] if found else None


COMPILER = Package("iree-base-compiler", _runtime, repository="iree-org/iree", revision=_commit)
PACKAGES = dict.fromkeys(("torch", "jax", "mlir"), COMPILER)
