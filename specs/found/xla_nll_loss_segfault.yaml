version: 1
description: "A segfault for an input without a batch dimension. Found by fuzzing torch's catalogue."
framework: torch
op:
  call: "F.nll_loss(x, y)"
inputs:
  x: {shape: [2], values: {literal: [2.0, 0.0]}}
  y: {shape: [], dtype: int64, values: {literal: 1}}
compile:
  mode: lazy
expect:
  signal: SIGSEGV
