# /// script
# requires-python = "==3.13.*"
# dependencies = ["iree-base-compiler==3.14.0", "iree-base-runtime==3.14.0", "jax==0.12.2", "jaxlib==0.12.2", "numpy==2.6.0"]
# ///

"""MHLO that returns a tuple, as ConvertHloToMlirHlo makes it. iree_tuple_flattened is the cure."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from signal import raise_signal

os.environ["JAX_PLATFORMS"] = "cpu"

import jax
import jax.numpy as jnp
import numpy as np

# The tools beside this Python or on the PATH, or else those of `opspec setup iree`.
cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}:{cache}/opspec/iree/tools"


def run(*command, **keywords):
    """Runs a tool, and dies as it does."""
    status = subprocess.run(command, check=False, **keywords).returncode
    if status < 0:
        raise_signal(-status)
    if status:
        sys.exit(status)


mlir = """
module {
  func.func @main(%arg0: tensor<1000000xf32>) -> tuple<tensor<1000000xf32>> {
    %0 = stablehlo.exponential %arg0 : tensor<1000000xf32>
    %1 = stablehlo.tuple %0 {xla_shape = "(f32[1000000]{0})"} : tuple<tensor<1000000xf32>>
    return %1 : tuple<tensor<1000000xf32>>
  }
}
"""

rng = np.random.default_rng(0)
arg0 = jax.device_put(np.asarray(rng.standard_normal((1000000,)), jnp.float32))

print("--- compile ---", flush=True)
folder = Path(tempfile.mkdtemp())
(folder / "minimal.mlir").write_text(mlir)
flags = [
    "--iree-input-type=stablehlo",
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=generic",
]
run("iree-compile", "minimal.mlir", "-o", "minimal.vmfb", *flags, cwd=folder)
