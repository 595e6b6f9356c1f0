description: "A control: a torch matmul on Torq's simulator."
framework: torch
op: x @ y
inputs:
  x: [16, 64]
  y: [64, 16]
dtype: bfloat16
target: torq
expect: pass
