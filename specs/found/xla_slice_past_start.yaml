version: 1
description: "A slice that starts before the tensor does, which eager clamps. Found by fuzzing."
framework: torch
op:
  call: "x[:, -2:]"
inputs:
  x: [1, 1]
compile:
  mode: lazy
expect:
  error: "Value out of range (expected to be in range of [-1, 0], but got -2)"
