# /// script
# dependencies = ["jax", "numpy", "torq-compiler", "torq-runtime"]
# ///

"""The compiler aborts from K = 65537; at K = 131072 it fails in another way."""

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


def check(got, want):
    got, want = np.asarray(got), np.asarray(want, jnp.result_type(want))
    assert got.shape == want.shape, f"shape {got.shape}, expected {want.shape}"
    assert got.dtype == want.dtype, f"dtype {got.dtype}, expected {want.dtype}"
    rtol = atol = 0
    if jnp.issubdtype(got.dtype, jnp.inexact):
        # Rounding may cost a share of each value, or of the typical one near zero.
        rtol = max(0.03, 4 * float(jnp.finfo(got.dtype).eps))
        got, want = (a.astype(np.promote_types(a.dtype, float)) for a in (got, want))
        sizes = np.abs(want[np.isfinite(want) & (want != 0)])
        atol = 2 * rtol * (np.median(sizes) if sizes.size else 1)
    np.testing.assert_allclose(got, want, rtol=rtol, atol=atol)


def op(x, y):
    return x @ y


rng = np.random.default_rng(0)
x = jax.device_put(np.asarray(rng.standard_normal((2, 100000)), jnp.bfloat16))
y = jax.device_put(np.asarray(rng.standard_normal((100000, 2)), jnp.bfloat16))

print("--- reference ---", flush=True)
expected = jax.block_until_ready(op(x, y))

print("--- trace ---", flush=True)
traced = jax.jit(op, keep_unused=True).trace(x, y)
mlir = traced.lower().as_text()
arguments = jax.tree.leaves([x, y])
results = jax.tree.leaves(traced.out_info)

print("--- compile ---", flush=True)
folder = Path(tempfile.mkdtemp())
(folder / "minimal.mlir").write_text(mlir)
flags = [
    "--torq-target-host-triple=native",
]
run("torq-compile", "minimal.mlir", "-o", "minimal.vmfb", *flags, cwd=folder)

print("--- run ---", flush=True)
paths = [folder / f"result{n}.bin" for n in range(len(results))]
flags = [input_flag(array, folder / f"argument{n}.bin") for n, array in enumerate(arguments)]
flags += [f"--output=@{path}" for path in paths]
run("torq-run-module", "--module=minimal.vmfb", "--function=main", *flags, cwd=folder)
actual = [np.fromfile(path, result.dtype).reshape(result.shape) for path, result in zip(paths, results, strict=True)]
shutil.rmtree(folder)

print("--- compare ---", flush=True)
for got, want in zip(jax.tree.leaves(actual), jax.tree.leaves(expected), strict=True):
    check(got, want)
print("OK")
