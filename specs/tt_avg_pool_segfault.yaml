description: "The compiler dies on Flax's average pool before TTIR exists."
framework: jax
op: nnx.avg_pool(x, (2, 2), (2, 2))
inputs:
  x: [1, 56, 56, 128]
dtype: bfloat16
target: tt
expect:
  signal: SIGSEGV
