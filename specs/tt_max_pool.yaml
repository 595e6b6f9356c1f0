description: "A control: the pool of ResNet's stem."
framework: torch
op: F.max_pool2d(x, 3, stride=2, padding=1)
inputs: {x: [1, 64, 112, 112]}
dtype: bfloat16
target: tt
expect: pass
