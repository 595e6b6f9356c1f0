version: 1
description: "The CPU compiler aborts; with 42 heads it passes. Found by fuzzing."
framework: jax
op:
  call: "jax.nn.dot_product_attention(q, k, v)"
inputs:
  q: [1, 12, 43, 1]
  k: [1, 8, 43, 1]
  v: [1, 8, 43, 1]
dtype: bfloat16
compile: {}
expect:
  error: "Check failed: instr->opcode() == HloOpcode::kBitcast (reshape vs. bitcast)"
  signal: SIGABRT
