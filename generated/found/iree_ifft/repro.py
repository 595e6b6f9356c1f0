# /// script
# requires-python = "==3.13.*"
# dependencies = ["iree-base-compiler==3.14.0", "iree-base-runtime==3.14.0", "jax==0.12.2", "jaxlib==0.12.2", "numpy==2.6.0"]
# ///

"""An inverse FFT whose length is no power of two. Found by fuzzing."""

import os
import shutil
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


def input_flag(array, path):
    path.write_bytes(np.asarray(array).tobytes())
    dtype = str(array.dtype).removeprefix("torch.")
    dtype = dtype.replace("float", "f").replace("int", "i").replace("bool", "i1")
    return f"--input={'x'.join([*map(str, array.shape), dtype])}=@{path}"


def op(x):
    return jnp.fft.ifft(x).real


rng = np.random.default_rng(0)
x = jax.device_put(np.asarray(rng.standard_normal((1, 3)), jnp.float32))

print("--- trace ---", flush=True)
traced = jax.jit(op, keep_unused=True).trace(x)
mlir = traced.lower().as_text()
arguments = jax.tree.leaves([x])
results = jax.tree.leaves(traced.out_info)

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

print("--- run ---", flush=True)
flags = [input_flag(array, folder / f"argument{n}.bin") for n, array in enumerate(arguments)]
run("iree-run-module", "--module=minimal.vmfb", "--function=main", *flags, cwd=folder)
shutil.rmtree(folder)
