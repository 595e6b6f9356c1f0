version: 1
description: "The running variance differs from eager's. Found by fuzzing torch's catalogue."
framework: torch
op:
  call: "F.batch_norm(x, y, z, w, w2, training=True, momentum=0.5, eps=0.6)"
inputs:
  x: [1, 1, 2]
  y: [1]
  z: [1]
  w: [1]
  w2: [1]
compile:
  mode: lazy
expect:
  mismatch: values
