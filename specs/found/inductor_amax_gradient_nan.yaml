version: 1
description: "The gradient is NaN for ordinary values. Found by fuzzing chains of torch's catalogue."
framework: torch
op:
  call: torch.sin(x).amax(0)
inputs:
  x: {values: {literal: [1.5409961, -0.2934289]}}
grad: true
target: inductor
expect:
  mismatch: values
