# /// script
# dependencies = ["jax", "numpy"]
# ///

"""The CPU compiler aborts; with 42 heads it passes. Found by fuzzing."""

import os

os.environ["JAX_PLATFORMS"] = "cpu"

import jax
import jax.numpy as jnp
import numpy as np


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


def op(q, k, v):
    return jax.nn.dot_product_attention(q, k, v)


rng = np.random.default_rng(0)
q = jax.device_put(np.asarray(rng.standard_normal((1, 12, 43, 1)), jnp.bfloat16))
k = jax.device_put(np.asarray(rng.standard_normal((1, 8, 43, 1)), jnp.bfloat16))
v = jax.device_put(np.asarray(rng.standard_normal((1, 8, 43, 1)), jnp.bfloat16))

print("--- reference ---", flush=True)
expected = jax.block_until_ready(op(q, k, v))

print("--- trace ---", flush=True)
traced = jax.jit(op).trace(q, k, v)

print("--- compile ---", flush=True)
compiled = traced.lower().compile()

print("--- run ---", flush=True)
actual = jax.block_until_ready(compiled(q, k, v))

print("--- compare ---", flush=True)
for got, want in zip(jax.tree.leaves(actual), jax.tree.leaves(expected), strict=True):
    check(got, want)
print("OK")
