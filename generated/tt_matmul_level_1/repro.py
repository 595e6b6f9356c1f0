"""A control: a matmul through the optimiser."""

import os

os.environ["JAX_PLATFORMS"] = "cpu,tt"

import jax
import jax.numpy as jnp
import numpy as np

# For a full log:
#   TTXLA_LOGGER_LEVEL=DEBUG XLA_HLO_DEBUG=1 TTMLIR_RUNTIME_LOGGER_LEVEL=DEBUG python repro.py &> minimal.log


def check(got, want):
    got, want = np.asarray(got), np.asarray(want, jnp.result_type(want))
    assert got.shape == want.shape, f"shape {got.shape}, expected {want.shape}"
    assert got.dtype == want.dtype, f"dtype {got.dtype}, expected {want.dtype}"
    got, want = (a.astype(np.promote_types(a.dtype, float)) for a in (got, want))
    assert (np.isnan(got) == np.isnan(want)).all(), "NaN in other places"
    # PCC is undefined for constant output, so values that are close pass without it.
    if not np.allclose(got, want, rtol=0.01, atol=1e-6, equal_nan=True):
        pcc = np.corrcoef(got[np.isfinite(want)], want[np.isfinite(want)])[0, 1].real
        assert pcc >= 0.99, f"PCC comparison failed. Calculated: pcc={pcc}. Required: pcc=0.99"


def op(x, w):
    return x @ w


rng = np.random.default_rng(0)
x = jax.device_put(np.asarray(rng.standard_normal((128, 768)), jnp.bfloat16))
w = jax.device_put(np.asarray(rng.standard_normal((768, 768)), jnp.bfloat16))

print("--- reference ---", flush=True)
expected = jax.block_until_ready(op(x, w))

print("--- trace ---", flush=True)
x, w = jax.device_put((x, w), jax.devices("tt")[0])
traced = jax.jit(op, compiler_options={"optimization_level": "1"}).trace(x, w)

print("--- compile ---", flush=True)
compiled = traced.lower().compile()

print("--- run ---", flush=True)
actual = jax.block_until_ready(compiled(x, w))

print("--- compare ---", flush=True)
for got, want in zip(jax.tree.leaves(actual), jax.tree.leaves(expected), strict=True):
    check(got, want)
print("OK")
