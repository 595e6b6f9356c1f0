# /// script
# requires-python = "==3.13.*"
# dependencies = ["numpy==2.6.0", "torch==2.9.1", "torch_xla==2.9.0"]
# ///

"""The norm of order minus infinity is 1. Found by fuzzing torch's catalogue."""

import copy
import os
from numbers import Number

os.environ["PJRT_DEVICE"] = "CPU"

import numpy as np
import torch
import torch_xla
from torch.utils._pytree import tree_leaves


def outcome(result, inputs):
    """All that a call returned or may have changed, by name."""
    found = {f"result {n}": leaf for n, leaf in enumerate(tree_leaves(result))}
    found |= {f"input {n}": t for n, t in enumerate(inputs) if torch.is_tensor(t)}
    plain = {name: n for name, n in found.items() if isinstance(n, Number)}
    found |= {name: torch.tensor(np.array(n)) for name, n in plain.items()}
    found = {name: t for name, t in found.items() if torch.is_tensor(t)}
    return {name: t.detach().to("cpu", copy=True) for name, t in found.items()}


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
    rtol = max(0.0001, eps)
    atol = rtol * np.median(sizes) if sizes.size else 0
    require(np.isclose(got, want, rtol, atol, equal_nan=True), name, got, want)


def compare(actual, expected):
    assert list(actual) == list(expected), f"number of results: {list(actual)}, expected {list(expected)}"
    for name, want in expected.items():
        got = actual[name]
        assert got.shape == want.shape, f"shape of {name}: {got.shape}, expected {want.shape}"
        eps = torch.finfo(got.dtype).eps if got.is_floating_point() else 0
        check(name, numbers(got), numbers(want), eps)


torch.manual_seed(0)


def op(x):
    return torch.norm(x, p=float("-inf"))


x = torch.randn(())

print("--- reference ---", flush=True)
copies = copy.deepcopy([x])
expected = outcome(op(*copies), copies)

print("--- compile ---", flush=True)
device = torch_xla.device()
x = x.to(device)
actual = op(x)
torch_xla.sync()

print("--- run ---", flush=True)
actual = outcome(actual, [x])

print("--- compare ---", flush=True)
compare(actual, expected)
