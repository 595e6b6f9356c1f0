description: "Any program can be the target. This one checks that an einsum stays one dot_general."
framework: jax
op: jnp.einsum("bqd,bkd->bqk", q, k)
inputs: {q: [2, 16, 8], k: [2, 16, 8]}
target: {command: "grep -q stablehlo.dot_general {mlir}"}
expect: pass
