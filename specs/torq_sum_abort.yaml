description: "One element fewer than torq_sum_wrong aborts the compiler."
framework: jax
op: x.sum(-1)
inputs: {x: [2, 65535]}
dtype: bfloat16
target: torq
expect:
  signal: SIGABRT
