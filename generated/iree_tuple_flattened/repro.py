# /// script
# requires-python = "==3.13.*"
# dependencies = ["iree-base-compiler==3.14.0", "iree-base-runtime==3.14.0", "jax==0.12.2", "jaxlib==0.12.2", "numpy==2.6.0"]
# ///

"""The module of iree_tuple, which compiles once its tuple is flattened."""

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
from jaxlib import xla_client

# The tools beside this Python or on the PATH, or else those of `opspec setup iree`.
cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}:{cache}/opspec/iree/tools"


def compile_for(platform, **overrides):
    device = jax.devices(platform)[0]
    options = xla_client.CompileOptions()
    options.env_option_overrides = list(overrides.items())
    return device.client.compile_and_load(mlir, xla_client.DeviceList((device,)), options)


def execute(executable, *inputs):
    device = executable.local_devices()[0]
    return [np.asarray(a) for a in executable.execute(jax.device_put(list(inputs), device))]


def outcome(result):
    return {f"result {n}": np.asarray(a, jnp.result_type(a)) for n, a in enumerate(jax.tree.leaves(result))}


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


def numbers(array):
    is_narrow = jnp.issubdtype(array.dtype, jnp.floating) and array.itemsize < 4
    return array.astype(np.float32) if is_narrow else array


def ordinary(want):
    """Where it is finite and no mask: a value such as -1e9, far above all the rest."""
    sizes = np.where(np.isfinite(want), np.abs(want), 0)
    rest = sizes < sizes.max(initial=0) / 4
    has_mask = 0 < sizes[rest].max(initial=0) < sizes.max(initial=0) / 20
    return np.isfinite(want) & (rest | ~has_mask)


def require(good, name, got, want):
    count, some = f"{(~good).sum()} of {good.size}", f"{got[~good][:3]} for {want[~good][:3]}"
    assert good.all(), f"Mismatched elements in {name}: {count}, such as {some}"


def check(name, got, want, eps):
    if got.dtype.kind in "biu" and want.dtype.kind in "biu":
        return require(got == want, name, got, want)
    if np.array_equal(got, want):
        return
    assert (np.isnan(got) == np.isnan(want)).all(), f"NaN in other places of {name}"
    # Rounding may cost a share of each value, or of the typical one near zero.
    sizes = np.abs(want[ordinary(want) & (want != 0)])
    rtol = max(0.0001, eps)
    atol = rtol * np.median(sizes) if sizes.size else 0
    require(np.isclose(got, want, rtol, atol, equal_nan=True), name, got, want)


def compare(actual, expected):
    assert list(actual) == list(expected), f"number of results: {list(actual)}, expected {list(expected)}"
    for name, want in expected.items():
        got = actual[name]
        assert got.shape == want.shape, f"shape of {name}: {got.shape}, expected {want.shape}"
        assert got.dtype == want.dtype, f"dtype of {name}: {got.dtype}, expected {want.dtype}"
        eps = float(jnp.finfo(got.dtype).eps) if jnp.issubdtype(got.dtype, jnp.inexact) else 0
        check(name, numbers(got), numbers(want), eps)


mlir = """
module {
  func.func @main(%arg0: tensor<1000000xf32>) -> tensor<1000000xf32> {
    %0 = stablehlo.exponential %arg0 : tensor<1000000xf32>
    return %0 : tensor<1000000xf32>
  }
}
"""

rng = np.random.default_rng(0)
arg0 = jax.device_put(np.asarray(rng.standard_normal((1000000,)), jnp.float32))

print("--- reference ---", flush=True)
expected = outcome(execute(compile_for("cpu"), arg0))

arguments = [arg0]
results = list(expected.values())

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
paths = [folder / f"result{n}.bin" for n in range(len(results))]
flags += [f"--output=@{path}" for path in paths]
run("iree-run-module", "--module=minimal.vmfb", "--function=main", *flags, cwd=folder)
actual = [np.fromfile(path, result.dtype).reshape(result.shape) for path, result in zip(paths, results, strict=True)]
shutil.rmtree(folder)

print("--- compare ---", flush=True)
actual = outcome(actual)
compare(actual, expected)

print("OK", flush=True)
