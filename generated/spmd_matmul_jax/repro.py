# /// script
# requires-python = "==3.13.*"
# dependencies = ["jax==0.12.2", "jaxlib==0.12.2", "numpy==2.6.0"]
# ///

"""A matmul split along the summed dimension. `generate --stage spmd` shows its all_reduce."""

import os

os.environ["JAX_PLATFORMS"] = "cpu"
os.environ["JAX_NUM_CPU_DEVICES"] = "4"

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P


def outcome(result):
    return {f"result {n}": np.asarray(a, jnp.result_type(a)) for n, a in enumerate(jax.tree.leaves(result))}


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


def op(x, w):
    return x @ w


rng = np.random.default_rng(0)
x = jax.device_put(np.asarray(rng.standard_normal((16, 64)), jnp.float32))
w = jax.device_put(np.asarray(rng.standard_normal((64, 32)), jnp.float32))

print("--- reference ---", flush=True)
expected = outcome(op(x, w))

print("--- trace ---", flush=True)
mesh = Mesh(np.reshape(jax.devices()[:4], (4,)), ("d",))
traced = jax.jit(op, in_shardings=[NamedSharding(mesh, P(None, "d")), NamedSharding(mesh, P("d", None))]).trace(x, w)

print("--- compile ---", flush=True)
compiled = traced.lower().compile()

print("--- run ---", flush=True)
actual = jax.block_until_ready(compiled(x, w))

print("--- compare ---", flush=True)
actual = outcome(actual)
compare(actual, expected)

print("OK", flush=True)
