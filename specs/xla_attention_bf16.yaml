description: "A regression test. In jax 0.10.2, jit rejects the dot algorithm that attention asks for when a dimension is 1."
framework: jax
op: jax.nn.dot_product_attention(q, k, v)
inputs:
  q: [1, 1, 1, 1]
  k: [1, 1, 1, 1]
  v: [1, 1, 1, 1]
dtype: bfloat16
expect: pass
