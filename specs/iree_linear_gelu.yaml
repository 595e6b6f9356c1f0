description: "torch_xla writes erf as a custom call, which IREE does not know."
framework: torch
op:
  constructor: nn.Sequential(nn.Linear(64, 256), nn.GELU())
inputs:
  x: [8, 64]
target: iree
expect:
  error: "failed to legalize operation 'stablehlo.custom_call'"
