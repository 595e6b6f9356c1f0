version: 1
description: "A check fails when the dimension is empty. Found by fuzzing."
framework: torch
op:
  call: "x.logsumexp(-1)"
inputs:
  x: [1, 0]
dtype: bfloat16
compile:
  mode: lazy
expect:
  error: "Check failed: 0 < *rinfo.element_count.scalar_size (0 vs. 0)"
