"""Which compilers there are, in which versions, and how to get those that are missing."""

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from opspec.core.errors import Unavailable
from opspec.trial.helpers import stamp
from opspec.trial.machine import Runner
from opspec.trial.worker import Host, Job

MANIFEST = "versions.json"  # written last by `setup`, so it also marks an install as whole
_CURES = {
    "torch": "`pip install torch numpy setuptools`",
    "torch_xla": '`pip install "torch==2.9.*" "torch_xla==2.9.*" numpy setuptools` in Python 3.13 or older',
    "jaxlib": "`pip install jax`",
}
_MODULES = ["torch", "torch_xla", "jax", "jaxlib"]
# The distributions behind each module, for reports and for the first line of minimal.mlir.
_DISTRIBUTIONS = {name: [name] for name in ("torch", "torch_xla", "flax", "transformers", "diffusers")}
_DISTRIBUTIONS["jax"] = ["jax", "jaxlib"]
# The beginnings of the environment variables that frameworks and compilers read.
_COMPILER_VARIABLES = (
    "XLA_", "TT", "JAX_", "PJRT_", "TORCH", "PYTORCH", "ATEN_", "TRITON_", "IREE_", "CUDA_", "LD_", "OMP_",
    "MKL_", "ONEDNN_", "CXX", "PYTHONPATH",
)  # fmt: skip


def cache_folder(target: str) -> Path:
    """Scripts work this path out in the same way."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "opspec", target)


def installed(target: str) -> dict[str, str]:
    """The versions of what `opspec setup` put there."""
    manifest = cache_folder(target) / MANIFEST
    return dict(json.loads(manifest.read_text())) if manifest.is_file() else {}


def cure(module: str) -> str:
    return f"run {_CURES.get(module, f'`pip install {module}`')}, or name another interpreter with --python"


@dataclass(frozen=True)
class Toolchain:
    python: str
    versions: dict[str, str]
    modules: list[str]
    bin: str
    stamp: list[int]
    sealed: bool  # false if a framework is imported from a source tree, which may change unseen

    @classmethod
    def find(cls, runner: Runner, python: str) -> "Toolchain":
        outcome = runner.run(Job(Host(python, bare=True), "packages.describe", {"modules": _MODULES}))
        if outcome.status:
            problem = (outcome.output.strip().splitlines() or ["it gave no answer"])[-1]
            raise Unavailable(f"{python} does not run as Python 3.10 or later ({problem}); check --python")
        return cls(python, **outcome.value)

    def require(self, *modules: str) -> None:
        # torch_xla comes first, since it decides which torch to install.
        for module in sorted(modules, key=lambda name: name != "torch_xla"):
            if module in _MODULES and module not in self.modules:
                raise Unavailable(f"{module} is not installed for {self.python}; {cure(module)}")

    def versions_of(self, distributions: Iterable[str]) -> dict[str, str]:
        """Of those that are installed."""
        found = {name: self.versions.get(name.lower().replace("_", "-")) for name in distributions}
        return {name: version for name, version in found.items() if version}

    def versions_for(self, *modules: str) -> dict[str, str]:
        return self.versions_of(name for module in modules for name in _DISTRIBUTIONS.get(module, ()))

    def fingerprint(self, files: Iterable[Path]) -> list[Any]:
        """Everything outside the script's text that its verdict is known to depend on."""
        env = sorted(item for item in os.environ.items() if item[0].startswith(_COMPILER_VARIABLES))
        return [self.python, self.versions, self.stamp, stamp(files), env]
