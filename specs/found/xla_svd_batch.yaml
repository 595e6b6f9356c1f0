version: 1
description: "The factors of a batch of matrices do not multiply back to it. Found by fuzzing torch's catalogue."
framework: torch
op:
  call: torch.linalg.svd(x, full_matrices=False)
inputs:
  x: [3, 3, 3]
compile:
  mode: lazy
expect:
  mismatch: values
