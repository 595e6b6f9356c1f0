import pytest
from packaging.version import Version

from opspec.backends.frameworks.releases import JAX, TORCH, TORCH_XLA
from opspec.backends.releases import Needs

PLAIN = Needs(["torch"], ["torchvision", "jax-cuda12-plugin"], has_device=False)


@pytest.mark.parametrize(
    ("package", "release", "needs", "companions"),
    [
        (TORCH, "2.2.1", PLAIN, ["setuptools", "numpy<2"]),
        (TORCH, "2.8.0+cpu", PLAIN._replace(modules=["torch_xla"]), ["setuptools", "numpy", "torch_xla==2.8.*"]),
        (TORCH, "2.8.0", PLAIN._replace(modules=["diffusers"]), ["setuptools", "numpy", "torchvision"]),
        (TORCH_XLA, "2.8.1", PLAIN._replace(modules=["torch_xla"]), ["torch==2.8.*", "setuptools", "numpy"]),
        (JAX, "0.6.2", PLAIN, ["jaxlib<=0.6.2"]),
        (JAX, "0.6.2", PLAIN._replace(has_device=True), ["jaxlib<=0.6.2", "jax-cuda12-plugin<=0.6.2"]),
    ],
)  # fmt: skip
def test_companions_fit_the_release(package, release, needs, companions):
    assert package.companions(Version(release), needs) == companions
