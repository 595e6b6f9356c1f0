"""The releases of torch, torch_xla and jax."""

import re
from collections.abc import Callable

from packaging.version import Version

from opspec.backends.releases import Needs, Package
from opspec.inside import releases
from opspec.trial.lab import Lab
from opspec.trial.remote import Remote
from opspec.trial.worker import Host


def _same_series(name: str, release: Version) -> str:
    return f"{name}=={release.major}.{release.minor}.*"


def _beside_torch(release: Version, needs: Needs) -> list[str]:
    # Inductor imports setuptools. torch works with numpy 2 from 2.3 on.
    needed = ["setuptools", "numpy" if release >= Version("2.3") else "numpy<2"]
    # These import torchvision if it is there, and it loads only beside the torch that it was built for.
    if "torchvision" in needs.installed and {"transformers", "diffusers"} & set(needs.modules):
        needed.append("torchvision")
    return needed + [_same_series("torch_xla", release)] * ("torch_xla" in needs.modules)


def _beside_torch_xla(release: Version, needs: Needs) -> list[str]:
    return [
        _same_series("torch", release),
        *_beside_torch(release, needs._replace(modules=set(needs.modules) - {"torch_xla"})),
    ]


def _beside_jax(release: Version, needs: Needs) -> list[str]:
    """Old releases do not depend on jaxlib, and some releases of jax have no jaxlib of their own."""
    return [f"jaxlib<={release.public}", *_jax_plugins(release, needs)]


def _beside_jaxlib(release: Version, needs: Needs) -> list[str]:
    return [f"jax=={release.public}", *_jax_plugins(release, needs)]


def _jax_plugins(release: Version, needs: Needs) -> list[str]:
    """Those for a GPU work only with the jaxlib of their own version."""
    plugins = (name for name in needs.installed if re.fullmatch(r"jax-(?:cuda|rocm)\d+-plugin", name))
    return [f"{name}<={release.public}" for name in plugins if needs.has_device]


def _commit_in(module: str, variable: str) -> Callable[[Lab, Version], str | None]:
    def commit(lab: Lab, release: Version) -> str | None:
        text = Remote(lab.machine, Host(lab.python)).value(releases.version_file, module=module)
        found = re.search(rf"^{variable}\b.*?([0-9a-f]{{40}})", text, re.MULTILINE)
        return found[1] if found else None

    return commit


def _jax_tag(lab: Lab, release: Version) -> str | None:
    return None if release.is_prerelease else f"jax-v{release.public}"


TORCH = Package("torch", _beside_torch, True, "pytorch/pytorch", _commit_in("torch", "git_version"))
TORCH_XLA = Package(
    "torch_xla", _beside_torch_xla, True, "pytorch/xla", _commit_in("torch_xla", "__xla_gitrev__")
)
JAX = Package("jax", _beside_jax, True, "jax-ml/jax", _jax_tag)
JAXLIB = JAX._replace(name="jaxlib", companions=_beside_jaxlib)

FRAMEWORK_PACKAGES = (TORCH, TORCH_XLA, JAX, JAXLIB)
PACKAGES = {"torch": TORCH, "jax": JAX}  # for a target that is a part of the framework
