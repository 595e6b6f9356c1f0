version: 1
description: "The norm of order minus infinity is 1. Found by fuzzing torch's catalogue."
framework: torch
op:
  call: 'torch.norm(x, p=float("-inf"))'
inputs:
  x: []
compile:
  mode: lazy
expect:
  mismatch: values
