# /// script
# requires-python = "==3.13.*"
# dependencies = ["jax==0.12.2", "jaxlib==0.12.2", "numpy==2.6.0"]
# ///

"""jit rejects the dot algorithm that attention asks for when a dimension is 1; op by op it runs."""

import os

os.environ["JAX_PLATFORMS"] = "cpu"

import jax
import jax.numpy as jnp
import numpy as np


def op(q, k, v):
    return jax.nn.dot_product_attention(q, k, v)


rng = np.random.default_rng(0)
q = jax.device_put(np.asarray(rng.standard_normal((1, 1, 1, 1)), jnp.bfloat16))
k = jax.device_put(np.asarray(rng.standard_normal((1, 1, 1, 1)), jnp.bfloat16))
v = jax.device_put(np.asarray(rng.standard_normal((1, 1, 1, 1)), jnp.bfloat16))

print("--- trace ---", flush=True)
traced = jax.jit(op).trace(q, k, v)

print("--- compile ---", flush=True)
compiled = traced.lower().compile()

print("--- run ---", flush=True)
actual = jax.block_until_ready(compiled(q, k, v))
