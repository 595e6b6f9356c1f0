"""The compiler dies on Flax's average pool before TTIR exists."""

import os

os.environ["JAX_PLATFORMS"] = "cpu,tt"

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

# For a full log:
#   TTXLA_LOGGER_LEVEL=DEBUG XLA_HLO_DEBUG=1 TTMLIR_RUNTIME_LOGGER_LEVEL=DEBUG python repro.py &> minimal.log


def op(x):
    return nnx.avg_pool(x, (2, 2), (2, 2))


rng = np.random.default_rng(0)
x = jax.device_put(np.asarray(rng.standard_normal((1, 56, 56, 128)), jnp.bfloat16))

print("--- trace ---", flush=True)
x = jax.device_put(x, jax.devices("tt")[0])
traced = jax.jit(op).trace(x)

print("--- compile ---", flush=True)
compiled = traced.lower().compile()

print("--- run ---", flush=True)
actual = jax.block_until_ready(compiled(x))
