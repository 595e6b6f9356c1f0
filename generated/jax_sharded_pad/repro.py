# /// script
# dependencies = ["jax", "numpy"]
# ///

"""The SPMD partitioner aborts on negative plus interior padding."""

import os

os.environ["JAX_PLATFORMS"] = "cpu"
os.environ["JAX_NUM_CPU_DEVICES"] = "4"

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P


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


def op(x):
    return lax.pad(x, 0.0, ((0, 0, 0), (-1, 0, 1)))


rng = np.random.default_rng(0)
x = jax.device_put(np.asarray(rng.standard_normal((8, 1024)), jnp.float32))

print("--- reference ---", flush=True)
expected = jax.block_until_ready(op(x))

print("--- trace ---", flush=True)
mesh = Mesh(np.reshape(jax.devices()[:4], (4,)), ("d",))
traced = jax.jit(op, in_shardings=[NamedSharding(mesh, P(None, "d"))]).trace(x)

print("--- compile ---", flush=True)
compiled = traced.lower().compile()

print("--- run ---", flush=True)
actual = jax.block_until_ready(compiled(x))

print("--- compare ---", flush=True)
for got, want in zip(jax.tree.leaves(actual), jax.tree.leaves(expected), strict=True):
    check(got, want)
print("OK")
