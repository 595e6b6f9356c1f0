version: 1
description: "A failed check aborts the process. Found by fuzzing torch's catalogue."
framework: torch
op:
  call: "torch.istft(y, 4, return_complex=True)"
inputs:
  y: {shape: [1, 4, 2], dtype: complex64}
compile:
  mode: lazy
expect:
  error: "Check failed: p1.size() == p2.size() (4 vs. 3)"
  signal: SIGABRT
