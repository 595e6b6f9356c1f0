version: 1
description: "Lowering fails when the dimension is empty. Found by fuzzing."
framework: torch
op:
  call: "torch.cumprod(x, -1)"
inputs:
  x: [1, 0]
compile:
  mode: lazy
expect:
  error: "Error while lowering: [] aten::cumprod, xla_shape=f32[1,0]{1,0}, dynamic_dims: (), dim=1, dtype=Float"
