# /// script
# requires-python = "==3.12.*"
# dependencies = ["jax==0.12.2", "jaxlib==0.12.2", "numpy==2.6.0", "torq-compiler==2.3.0", "torq-runtime==2.3.0"]
# ///

"""One element fewer than torq_sum_wrong aborts the compiler."""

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

# The tools beside this Python or on the PATH, or else those of `opspec setup torq`.
cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}:{cache}/opspec/torq/tools"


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
    return x.sum(-1)


rng = np.random.default_rng(0)
x = jax.device_put(np.asarray(rng.standard_normal((2, 65535)), jnp.bfloat16))

print("--- trace ---", flush=True)
traced = jax.jit(op, keep_unused=True).trace(x)
mlir = traced.lower().as_text()
arguments = jax.tree.leaves([x])
results = jax.tree.leaves(traced.out_info)

print("--- compile ---", flush=True)
folder = Path(tempfile.mkdtemp())
(folder / "minimal.mlir").write_text(mlir)
flags = [
    "--torq-target-host-triple=native",
]
run("torq-compile", "minimal.mlir", "-o", "minimal.vmfb", *flags, cwd=folder)

print("--- run ---", flush=True)
flags = [input_flag(array, folder / f"argument{n}.bin") for n, array in enumerate(arguments)]
run("torq-run-module", "--module=minimal.vmfb", "--function=main", *flags, cwd=folder)
shutil.rmtree(folder)
