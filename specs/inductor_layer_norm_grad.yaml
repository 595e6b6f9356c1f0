description: "A control: LayerNorm and its gradients through Inductor."
framework: torch
op:
  constructor: torch.nn.LayerNorm(768)
inputs:
  x: [2, 128, 768]
grad: true
target: inductor
expect: pass
