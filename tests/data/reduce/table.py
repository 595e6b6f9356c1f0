import jax.numpy as jnp

_table = None


def f(x):
    global _table  # a cached rotary table, as many models have
    if _table is None or len(_table) < x.shape[0]:
        _table = __import__("numpy").arange(x.shape[0], dtype="f4")
    return jnp.tanh(x) * jnp.asarray(_table)[: x.shape[0]]
