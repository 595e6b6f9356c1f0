description: "A control: a matmul through the optimiser."
framework: jax
op: x @ w
inputs: {x: [128, 768], w: [768, 768]}
dtype: bfloat16
target: tt
compile:
  options: {optimization_level: 1}
expect: pass
