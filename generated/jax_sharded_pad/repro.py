# /// script
# requires-python = "==3.13.*"
# dependencies = ["jax==0.12.2", "jaxlib==0.12.2", "numpy==2.6.0"]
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


def op(x):
    return lax.pad(x, 0.0, ((0, 0, 0), (-1, 0, 1)))


rng = np.random.default_rng(0)
x = jax.device_put(np.asarray(rng.standard_normal((8, 1024)), jnp.float32))

print("--- trace ---", flush=True)
mesh = Mesh(np.reshape(jax.devices()[:4], (4,)), ("d",))
traced = jax.jit(op, in_shardings=[NamedSharding(mesh, P(None, "d"))]).trace(x)

print("--- compile ---", flush=True)
compiled = traced.lower().compile()

print("--- run ---", flush=True)
actual = jax.block_until_ready(compiled(x))
