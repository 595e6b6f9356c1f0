description: "A matmul split along the summed dimension. `generate --stage spmd` shows its all_reduce."
framework: jax
op: x @ w
inputs:
  x: {shape: [16, 64], sharding: [null, d]}
  w: {shape: [64, 32], sharding: [d, null]}
mesh: {d: 4}
expect: pass
