version: 1
description: "The gradient below zero has the wrong sign. Found by fuzzing torch's catalogue."
framework: torch
op:
  call: F.selu(x)
inputs:
  x: {shape: [], values: {literal: -2.0}}
grad: true
compile:
  mode: lazy
expect:
  mismatch: values
