description: "A control: a torch module on IREE."
framework: torch
op:
  constructor: nn.Sequential(nn.Linear(64, 256), nn.GELU())
inputs:
  x: [8, 64]
target: iree
expect: pass
