# /// script
# requires-python = "==3.13.*"
# dependencies = ["jax==0.12.2", "jaxlib==0.12.2"]
# ///

"""Any program can be the target. This one checks that an einsum stays one dot_general."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from signal import raise_signal

os.environ["JAX_PLATFORMS"] = "cpu"

import jax
import jax.numpy as jnp


def run(*command, **keywords):
    """Runs a tool, and dies as it does."""
    status = subprocess.run(command, check=False, **keywords).returncode
    if status < 0:
        raise_signal(-status)
    if status:
        sys.exit(status)


def op(q, k):
    return jnp.einsum("bqd,bkd->bqk", q, k)


q = jax.ShapeDtypeStruct((2, 16, 8), jnp.float32)
k = jax.ShapeDtypeStruct((2, 16, 8), jnp.float32)

print("--- trace ---", flush=True)
traced = jax.jit(op, keep_unused=True).trace(q, k)
mlir = traced.lower().as_text()

print("--- compile ---", flush=True)
with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "minimal.mlir")
    path.write_text(mlir)
    run("grep", "-q", "stablehlo.dot_general", path)

print("OK", flush=True)
