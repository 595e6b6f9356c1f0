description: "At K = 131072 the matmul of torq_matmul_long_k fails in another way."
framework: jax
op: x @ y
inputs: {x: [2, 131072], y: [131072, 2]}
dtype: bfloat16
target: torq
expect:
  error: failed to allocate LRAM addresses
