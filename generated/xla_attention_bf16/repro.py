# /// script
# requires-python = "==3.13.*"
# dependencies = ["jax==0.12.2", "jaxlib==0.12.2", "numpy==2.6.0"]
# ///

"""A regression test. In jax 0.10.2, jit rejects the dot algorithm that attention asks for when a dimension is 1."""

import os

os.environ["JAX_PLATFORMS"] = "cpu"

import jax
import jax.numpy as jnp
import numpy as np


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
    rtol = max(0.03, eps)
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


def op(q, k, v):
    return jax.nn.dot_product_attention(q, k, v)


rng = np.random.default_rng(0)
q = jax.device_put(np.asarray(rng.standard_normal((1, 1, 1, 1)), jnp.bfloat16))
k = jax.device_put(np.asarray(rng.standard_normal((1, 1, 1, 1)), jnp.bfloat16))
v = jax.device_put(np.asarray(rng.standard_normal((1, 1, 1, 1)), jnp.bfloat16))

print("--- reference ---", flush=True)
expected = outcome(op(q, k, v))

print("--- trace ---", flush=True)
traced = jax.jit(op).trace(q, k, v)

print("--- compile ---", flush=True)
compiled = traced.lower().compile()

print("--- run ---", flush=True)
actual = jax.block_until_ready(compiled(q, k, v))

print("--- compare ---", flush=True)
actual = outcome(actual)
compare(actual, expected)

print("OK", flush=True)
