# /// script
# requires-python = "==3.12.*"
# dependencies = ["numpy==2.6.0", "torch==2.9.1", "torch_xla==2.9.0", "torq-compiler==2.3.0", "torq-runtime==2.3.0"]
# ///

"""A control: a torch matmul on Torq's simulator."""

import copy
import os
import shutil
import subprocess
import sys
import tempfile
from numbers import Number
from pathlib import Path
from signal import raise_signal

os.environ["PJRT_DEVICE"] = "CPU"

import numpy as np
import torch
import torch_xla
import torch_xla.core.xla_model as xm
from torch.utils._pytree import tree_leaves

# The tools beside this Python or on the PATH, or else those of `opspec setup torq`.
cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}:{cache}/opspec/torq/tools"


def outcome(result):
    """All that a call returned, by name."""
    found = {f"result {n}": leaf for n, leaf in enumerate(filter(torch.is_tensor, tree_leaves(result)))}
    plain = {name: n for name, n in found.items() if isinstance(n, Number)}
    found |= {name: torch.tensor(np.array(n)) for name, n in plain.items()}
    found = {name: t for name, t in found.items() if torch.is_tensor(t)}
    return {name: t.detach().to("cpu", copy=True) for name, t in found.items()}


def tensors(result):
    return [leaf for leaf in tree_leaves(result) if torch.is_tensor(leaf)]


def run(*command, **keywords):
    """Runs a tool, and dies as it does."""
    status = subprocess.run(command, check=False, **keywords).returncode
    if status < 0:
        raise_signal(-status)
    if status:
        sys.exit(status)


def input_flag(array, path):
    path.write_bytes(array.cpu().flatten().view(torch.uint8).numpy().tobytes())
    dtype = str(array.dtype).removeprefix("torch.")
    dtype = dtype.replace("float", "f").replace("int", "i").replace("bool", "i1")
    return f"--input={'x'.join([*map(str, array.shape), dtype])}=@{path}"


def numbers(tensor):
    is_narrow = tensor.is_floating_point() and tensor.itemsize < 4
    return (tensor.float() if is_narrow else tensor).to_dense().numpy(force=True)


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
    rtol = max(0.03, eps)
    atol = rtol * np.median(sizes) if sizes.size else 0
    require(np.isclose(got, want, rtol, atol, equal_nan=True), name, got, want)


def compare(actual, expected):
    assert list(actual) == list(expected), f"number of results: {list(actual)}, expected {list(expected)}"
    for name, want in expected.items():
        got = actual[name]
        assert got.shape == want.shape, f"shape of {name}: {got.shape}, expected {want.shape}"
        assert got.dtype == want.dtype, f"dtype of {name}: {got.dtype}, expected {want.dtype}"
        eps = torch.finfo(got.dtype).eps if got.is_floating_point() else 0
        check(name, numbers(got), numbers(want), eps)


torch.manual_seed(0)


def op(x, y):
    return x @ y


x = torch.randn(16, 64, dtype=torch.bfloat16)
y = torch.randn(64, 16, dtype=torch.bfloat16)

print("--- reference ---", flush=True)
copies = copy.deepcopy([x, y])
expected = outcome(op(*copies))

print("--- trace ---", flush=True)
device = torch_xla.device()
x = x.to(device)
y = y.to(device)
results = tensors(op(x, y))
assert results and all(t.is_xla for t in results), "the op must return tensors, on the device"
mlir = xm.get_stablehlo(results)
_, arguments = torch_xla._XLAC._get_tensors_xla_device_data_node(results)

print("--- compile ---", flush=True)
folder = Path(tempfile.mkdtemp())
(folder / "minimal.mlir").write_text(mlir)
flags = [
    "--torq-target-host-triple=native",
]
run("torq-compile", "minimal.mlir", "-o", "minimal.vmfb", *flags, cwd=folder)

print("--- run ---", flush=True)
flags = [input_flag(array, folder / f"argument{n}.bin") for n, array in enumerate(arguments)]
paths = [folder / f"result{n}.bin" for n in range(len(results))]
flags += [f"--output=@{path}" for path in paths]
run("torq-run-module", "--module=minimal.vmfb", "--function=main", *flags, cwd=folder)
actual = [torch.from_file(str(path), size=result.numel(), dtype=result.dtype).view(result.shape) for path, result in zip(paths, results, strict=True)]
shutil.rmtree(folder)

print("--- compare ---", flush=True)
actual = outcome(actual)
compare(actual, expected)

print("OK", flush=True)
