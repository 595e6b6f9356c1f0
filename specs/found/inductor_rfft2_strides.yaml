version: 1
description: "Inductor expects other strides than the kernel gives. Found by fuzzing torch's catalogue."
framework: torch
op:
  call: "torch.fft.rfft2(x, dim=0)"
inputs:
  x: [2, 2]
target: inductor
expect:
  error: "expected size 2==2, stride 1==2 at dim=0; expected size 2==2, stride 2==1 at dim=1"
