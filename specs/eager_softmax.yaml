description: "A control: eager softmax against its definition, on a transposed input."
framework: torch
op: F.softmax(x, dim=-1)
inputs:
  x: {shape: [64, 300], layout: transposed}
target: eager
reference: x.exp() / x.exp().sum(-1, keepdim=True)
expect: pass
