"""Which compilers there are, in which versions, and how to get those that are missing."""

import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from opspec.case.model import Case
from opspec.errors import Unavailable
from opspec.render.script import Script
from opspec.trial.machine import Runner
from opspec.trial.worker import Host, Job

MANIFEST = "versions.json"  # written last by `setup`, so it also marks an install as whole
_TORCH = 'pip install "torch==2.9.*" "torch_xla==2.9.*" numpy setuptools'
_CURES = {"torch": _TORCH, "torch_xla": _TORCH, "jax": "pip install jax", "jaxlib": "pip install jax"}
# The distributions behind each module or target, for reports and for the first line of minimal.mlir.
_DISTRIBUTIONS = {
    "torch": ["torch"],
    "torch_xla": ["torch_xla"],
    "jax": ["jax", "jaxlib"],
    "flax": ["flax"],
    "transformers": ["transformers"],
    "diffusers": ["diffusers"],
    "tt": ["pjrt-plugin-tt", "jax-tt-plugin"],
    "iree": ["iree-base-compiler"],
    "torq": ["torq-compiler"],
}
_MODULES = ["torch", "torch_xla", "jax", "jaxlib", "pjrt_plugin_tt"]


def cache_folder(target: str) -> Path:
    """Scripts work this path out in the same way."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "opspec", target)


def installed(target: str) -> dict[str, str]:
    """The versions of what `opspec setup` put there."""
    manifest = cache_folder(target) / MANIFEST
    return dict(json.loads(manifest.read_text())) if manifest.is_file() else {}


def cure(module: str) -> str:
    return f"run `{_CURES.get(module, f'pip install {module}')}`, or name another interpreter with --python"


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
        names = [name for names in _DISTRIBUTIONS.values() for name in names]
        outcome = runner.run(
            Job(Host(python), "packages.describe", {"distributions": names, "modules": _MODULES})
        )
        if outcome.status:
            problem = (outcome.output.strip().splitlines() or ["it gave no answer"])[-1]
            raise Unavailable(f"{python} does not run as Python 3.10 or later ({problem}); check --python")
        return cls(python, **outcome.value)

    def require(self, *modules: str) -> None:
        for module in modules:
            if module in _MODULES and module not in self.modules:
                raise Unavailable(f"{module} is not installed for {self.python}; {cure(module)}")

    def tool(self, name: str, target: str) -> str:
        """The program that a script will find."""
        search = [self.bin, os.environ.get("PATH", ""), str(cache_folder(target) / "tools")]
        if path := shutil.which(name, path=None if target == "command" else os.pathsep.join(search)):
            return path
        hint = "check target.command" if target == "command" else f"run `opspec setup {target}`"
        raise Unavailable(f"there is no program {name!r}; {hint}")

    def versions_for(self, *parts: str) -> dict[str, str]:
        """Of these modules and targets: the user's own install, or else the one from `setup`."""
        found: dict[str, str] = {}
        for part in parts:
            names = _DISTRIBUTIONS.get(part, [])
            source = self.versions if any(name in self.versions for name in names) else installed(part)
            found |= {name: source[name] for name in names if name in source}
        return found

    def fingerprint(self, case: Case, script: Script) -> list[Any]:
        """Everything outside the script's text that its verdict is known to depend on."""
        files = [*script.attachments.values(), *(Path(self.tool(t, case.target)) for t in script.tools)]
        files += [cache_folder(case.target) / MANIFEST]
        files += [
            folder / word for word in case.command if len(word) < 250 for folder in (Path(), case.folder)
        ]
        stats = [
            (str(path), path.stat().st_mtime_ns, path.stat().st_size) for path in files if path.is_file()
        ]
        prefixes = ("XLA_", "TT", "JAX_", "PJRT_", "TORCH", "PYTORCH", "IREE_", "CUDA_", "LD_", "OMP_", "CXX")
        env = sorted(item for item in os.environ.items() if item[0].startswith(prefixes))
        return [self.python, self.versions, self.stamp, stats, env]

    def is_sealed(self, case: Case) -> bool:
        """Whether the fingerprint is complete. A command may run anything at all."""
        return self.sealed and case.target != "command"
