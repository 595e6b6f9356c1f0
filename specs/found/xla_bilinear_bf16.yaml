version: 1
description: "Wrong values in bfloat16; a width of 41 passes. Found by fuzzing."
framework: torch
op:
  call: 'F.interpolate(x, size=(7, 9), mode="bilinear", align_corners=True)'
inputs:
  x: {shape: [1, 1, 1, 40], dtype: bfloat16}
dtype: bfloat16
compile:
  mode: lazy
expect:
  mismatch: values
