"""What users hand to jax.jit. The last call of `magnitude` overflows, and only there does jit differ."""

import os

os.environ["XLA_FLAGS"] = "--xla_force_host_platform_device_count=4"

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(np.reshape(jax.devices(), (2, 2)), ("data", "model"))
rows, columns = NamedSharding(mesh, P("data")), NamedSharding(mesh, P(None, "model"))


def padded(x, settings, width):
    return jnp.pad(x, width) * settings["scale"]


def summed(x):
    return jax.shard_map(
        lambda part: jax.lax.psum(part, "data"), mesh=mesh, in_specs=P("data"), out_specs=P()
    )(x)


def ahead(x):
    return x * x


def magnitude(v):
    return jnp.sqrt(jnp.abs(jnp.square(v)))


class Net(nnx.Module):
    def __init__(self, rngs):
        self.layers = nnx.Sequential(nnx.Linear(3, 3, rngs=rngs), nnx.Dropout(0.5, rngs=rngs))

    def __call__(self, x):
        return self.layers(x)


@nnx.jit
def step(model, x):
    return nnx.grad(lambda model: model(x).sum())(model)


sharded = jax.jit(padded, static_argnames="width", in_shardings=(rows, None), out_shardings=columns)
sharded(jnp.ones((4, 4)), {"scale": 2.0}, 1)
jax.jit(summed)(jax.device_put(np.arange(8.0), rows))
jax.jit(ahead).lower(jnp.ones(3)).compile({"xla_cpu_enable_fast_math": True})(jnp.arange(3.0))
step(Net(nnx.Rngs(0)), jnp.ones((2, 3)))
for size in (1.0, 1e10, 1e30):
    v = jnp.full(4, size)
    assert np.allclose(
        jax.jit(magnitude, compiler_options={"xla_cpu_enable_fast_math": True})(v), magnitude(v)
    )
