version: 1
description: "Divides by zero. Found by fuzzing torch's catalogue."
framework: torch
op:
  call: torch.roll(x, 1, dims=0)
inputs:
  x: [0]
compile:
  mode: lazy
expect:
  signal: SIGFPE
