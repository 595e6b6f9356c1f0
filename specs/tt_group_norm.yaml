description: "GroupNorm of a diffusion model, on inputs far from zero mean, which is where its precision shows."
framework: torch
op:
  constructor: torch.nn.GroupNorm(32, 512)
inputs:
  x: {shape: [1, 512, 16, 16], values: {normal: {mean: 10}}}
dtype: bfloat16
target: tt
expect: pass
