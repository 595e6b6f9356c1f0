version: 1
description: "Lowering fails when the dimension is empty. Found by fuzzing."
framework: torch
op:
  call: "x.cumsum(-1)"
inputs:
  x: [1, 0]
dtype: float32
compile:
  mode: lazy
expect:
  error: "Error while lowering: [] aten::cumsum, xla_shape=f32[1,0]{1,0}, dynamic_dims: (), dim=1, dtype=Float"
