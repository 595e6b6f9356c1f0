description: "jit rejects the dot algorithm that attention asks for when a dimension is 1; op by op it runs."
framework: jax
op: jax.nn.dot_product_attention(q, k, v)
inputs:
  q: [1, 1, 1, 1]
  k: [1, 1, 1, 1]
  v: [1, 1, 1, 1]
dtype: bfloat16
expect:
  error: "Algorithm not supported by the ElementalIrEmitter: ALG_DOT_BF16_BF16_F32"
