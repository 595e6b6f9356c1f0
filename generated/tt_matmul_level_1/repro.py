"""A control: a matmul through the optimiser."""

import os

os.environ["JAX_PLATFORMS"] = "cpu,tt"

import jax
import jax.numpy as jnp
import numpy as np

# For a full log:
#   TTXLA_LOGGER_LEVEL=DEBUG XLA_HLO_DEBUG=1 TTMLIR_RUNTIME_LOGGER_LEVEL=DEBUG python repro.py &> minimal.log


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
    assert (np.isnan(got) == np.isnan(want)).all(), f"NaN in other places of {name}"
    # PCC is undefined for constant output, so values that are close pass without it.
    if np.allclose(got, want, rtol=max(0.03, eps), atol=0, equal_nan=True):
        return
    got, want = (a.astype(np.promote_types(a.dtype, float)) for a in (got, want))
    # It is also blind to scale, offset, infinities, a few wrong rows, and all that a mask dwarfs.
    kept = ordinary(want)
    spread = want[kept].std() if kept.any() else 0
    require(np.isclose(got, want, 0.25, 0.75 * spread, equal_nan=True), name, got, want)
    error, size = np.linalg.norm(got[kept] - want[kept]), np.linalg.norm(want[kept])
    assert error <= 0.2 * size, f"Mismatched elements in {name}: off by {error:.3g} of {size:.3g}"
    if spread:
        pcc = np.corrcoef(got[kept], want[kept])[0, 1].real
        assert pcc >= 0.99, f"PCC comparison failed. Calculated: pcc={pcc}. Required: pcc=0.99, in {name}"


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
x = jax.device_put(np.asarray(rng.standard_normal((128, 768)), jnp.bfloat16))
w = jax.device_put(np.asarray(rng.standard_normal((768, 768)), jnp.bfloat16))

print("--- reference ---", flush=True)
expected = outcome(op(x, w))

print("--- trace ---", flush=True)
x = jax.device_put(x, jax.devices("tt")[0])
w = jax.device_put(w, jax.devices("tt")[0])
traced = jax.jit(op, compiler_options={"optimization_level": "1"}).trace(x, w)

print("--- compile ---", flush=True)
compiled = traced.lower().compile()

print("--- run ---", flush=True)
actual = jax.block_until_ready(compiled(x, w))

print("--- compare ---", flush=True)
actual = outcome(actual)
compare(actual, expected)

print("OK", flush=True)
