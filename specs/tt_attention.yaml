description: "A control: the attention of BERT base."
framework: torch
op: F.scaled_dot_product_attention(q, k, v)
inputs: {q: [1, 12, 128, 64], k: [1, 12, 128, 64], v: [1, 12, 128, 64]}
dtype: bfloat16
target: tt
expect: pass
