# /// script
# requires-python = "==3.13.*"
# dependencies = ["jax==0.12.2", "jaxlib==0.12.2", "numpy==2.6.0"]
# ///

"""XLA multiplies by the reciprocal, so the last bit differs from NumPy. `explain` names the pass."""

import os

os.environ["JAX_PLATFORMS"] = "cpu"

import jax
import jax.numpy as jnp
import numpy as np


def outcome(result):
    return {f"result {n}": np.asarray(a) for n, a in enumerate(jax.tree.leaves(result))}


def numbers(array):
    is_narrow = jnp.issubdtype(array.dtype, jnp.floating) and array.itemsize < 4
    return array.astype(np.float32) if is_narrow else array


def require(good, name, got, want):
    count, some = f"{(~good).sum()} of {good.size}", f"{got[~good][:3]} for {want[~good][:3]}"
    assert good.all(), f"Mismatched elements in {name}: {count}, such as {some}"


def check(name, got, want, eps):
    assert (np.isnan(got) == np.isnan(want)).all(), f"NaN in other places of {name}"
    same_sign = np.signbit(got.real) == np.signbit(want.real)  # 0.0 is not -0.0
    require((got == want) & same_sign | np.isnan(want), name, got, want)


def compare(actual, expected):
    assert list(actual) == list(expected), f"number of results: {list(actual)}, expected {list(expected)}"
    for name, want in expected.items():
        got = actual[name]
        assert got.shape == want.shape, f"shape of {name}: {got.shape}, expected {want.shape}"
        eps = float(jnp.finfo(got.dtype).eps) if jnp.issubdtype(got.dtype, jnp.inexact) else 0
        check(name, numbers(got), numbers(want), eps)


def op(x):
    return x / 3.0


rng = np.random.default_rng(0)
x = jax.device_put(np.asarray(rng.standard_normal((8, 128)), jnp.float32))


def reference(x):
    return np.asarray(x) / np.float32(3.0)


print("--- reference ---", flush=True)
expected = outcome(reference(x))

print("--- trace ---", flush=True)
traced = jax.jit(op).trace(x)

print("--- compile ---", flush=True)
compiled = traced.lower().compile()

print("--- run ---", flush=True)
actual = jax.block_until_ready(compiled(x))

print("--- compare ---", flush=True)
actual = outcome(actual)
compare(actual, expected)
