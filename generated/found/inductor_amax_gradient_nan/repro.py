# /// script
# requires-python = "==3.13.*"
# dependencies = ["numpy==2.6.0", "setuptools==84.2.1", "torch==2.9.1"]
# ///

"""The gradient is NaN for ordinary values. Found by fuzzing chains of torch's catalogue."""

import copy
from numbers import Number

import numpy as np
import torch
from torch.utils._pytree import tree_leaves


def tensors(result):
    return [leaf for leaf in tree_leaves(result) if torch.is_tensor(leaf)]


def with_gradients(*inputs):
    inputs = [t.detach().requires_grad_(t.is_floating_point() or t.is_complex()) for t in inputs]
    result = op(*(t.clone() for t in inputs))
    outputs = [t for t in tensors(result) if t.requires_grad]
    sources = [t for t in tensors(inputs) if t.requires_grad]
    # Uneven weights: under a plain sum the gradient of a softmax or a norm is zero.
    ramps = [(torch.arange(t.numel(), device=t.device) % 13 - 6.5) / 8 for t in outputs]
    weights = [ramp.view(t.shape).to(t.dtype) for ramp, t in zip(ramps, outputs, strict=True)]
    return result, torch.autograd.grad(outputs, sources, weights, materialize_grads=True)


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
    return torch.sin(x).amax(0)


x = torch.tensor([1.5409961, -0.2934289], dtype=torch.float32)

print("--- reference ---", flush=True)
copies = copy.deepcopy([x])
expected = outcome(with_gradients(*copies), copies)

print("--- run ---", flush=True)
op = torch.compile(op)
actual = with_gradients(x)

print("--- compare ---", flush=True)
actual = outcome(actual, [x])
compare(actual, expected)
