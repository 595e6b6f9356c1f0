version: 1
description: "Wrong values with divisor_override. Found by fuzzing torch's catalogue."
framework: torch
op:
  call: "F.avg_pool2d(x, 3, stride=1, padding=1, ceil_mode=True, count_include_pad=False, divisor_override=2)"
inputs:
  x: [1, 1, 1]
compile:
  mode: lazy
expect:
  mismatch: values
