# /// script
# dependencies = ["jax", "numpy"]
# ///

"""XLA multiplies by the reciprocal, so the last bit differs from NumPy. `explain` names the pass."""

import os

os.environ["JAX_PLATFORMS"] = "cpu"

import jax
import jax.numpy as jnp
import numpy as np


def check(got, want):
    got, want = np.asarray(got), np.asarray(want)
    assert got.shape == want.shape, f"shape {got.shape}, expected {want.shape}"
    got, want = (a.astype(np.promote_types(a.dtype, float)) for a in (got, want))
    np.testing.assert_allclose(got, want, rtol=0, atol=0)


def op(x):
    return x / 3.0


rng = np.random.default_rng(0)
x = jax.device_put(np.asarray(rng.standard_normal((8, 128)), jnp.float32))


def reference(x):
    return np.asarray(x) / np.float32(3.0)


print("--- reference ---", flush=True)
expected = jax.block_until_ready(reference(x))

print("--- trace ---", flush=True)
traced = jax.jit(op).trace(x)

print("--- compile ---", flush=True)
compiled = traced.lower().compile()

print("--- run ---", flush=True)
actual = jax.block_until_ready(compiled(x))

print("--- compare ---", flush=True)
for got, want in zip(jax.tree.leaves(actual), jax.tree.leaves(expected), strict=True):
    check(got, want)
print("OK")
