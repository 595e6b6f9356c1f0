version: 1
description: "NaN for an input that eps should clamp. Found by fuzzing torch's catalogue."
framework: torch
op:
  call: torch.logit(x, eps=0.2)
inputs:
  x: {shape: [], values: {literal: 2.0}}
compile:
  mode: lazy
expect:
  mismatch: values
