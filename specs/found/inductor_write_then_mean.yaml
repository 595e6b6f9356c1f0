version: 1
description: "The mean is of other values than the write in place has left. Found by fuzzing chains of torch's catalogue."
framework: torch
op:
  call: |
    x.mul_(y)
    x - x.mean(0, keepdim=True)
inputs:
  x: [2, 2]
  y: []
target: inductor
expect:
  mismatch: values
