# /// script
# dependencies = ["jax", "numpy"]
# ///

"""A control: indices whose bound follows a dim."""

import os

os.environ["JAX_PLATFORMS"] = "cpu"

import jax
import jax.numpy as jnp
import numpy as np


def with_gradients(*inputs):
    def loss(*inputs):
        result = op(*inputs)
        outputs = [a for a in jax.tree.leaves(result) if jnp.issubdtype(a.dtype, jnp.inexact)]
        # Uneven weights: under a plain sum the gradient of a softmax or a norm is zero.
        return sum((a.real.ravel() * jnp.cos(jnp.arange(a.size))).sum() for a in outputs), result

    gradients, result = jax.grad(loss, range(len(inputs)), has_aux=True, allow_int=True)(*inputs)
    return result, [g for g in jax.tree.leaves(gradients) if g.dtype != jax.dtypes.float0]


def check(got, want):
    got, want = np.asarray(got), np.asarray(want, jnp.result_type(want))
    assert got.shape == want.shape, f"shape {got.shape}, expected {want.shape}"
    assert got.dtype == want.dtype, f"dtype {got.dtype}, expected {want.dtype}"
    rtol = atol = 0
    if jnp.issubdtype(got.dtype, jnp.inexact):
        # Rounding may cost a share of each value, or of the typical one near zero.
        rtol = max(0.0001, 4 * float(jnp.finfo(got.dtype).eps))
        got, want = (a.astype(np.promote_types(a.dtype, float)) for a in (got, want))
        sizes = np.abs(want[np.isfinite(want) & (want != 0)])
        atol = 2 * rtol * (np.median(sizes) if sizes.size else 1)
    np.testing.assert_allclose(got, want, rtol=rtol, atol=atol)


def op(table, ids):
    return table[ids]


rng = np.random.default_rng(0)
table = jax.device_put(np.asarray(rng.standard_normal((1000, 64)), jnp.float32))
ids = jax.device_put(np.asarray(rng.integers(0, 1000, (4, 16)), jnp.int32))

print("--- reference ---", flush=True)
expected = jax.block_until_ready(with_gradients(table, ids))

print("--- trace ---", flush=True)
traced = jax.jit(with_gradients).trace(table, ids)

print("--- compile ---", flush=True)
compiled = traced.lower().compile()

print("--- run ---", flush=True)
actual = jax.block_until_ready(compiled(table, ids))

print("--- compare ---", flush=True)
for got, want in zip(jax.tree.leaves(actual), jax.tree.leaves(expected), strict=True):
    check(got, want)
print("OK")
