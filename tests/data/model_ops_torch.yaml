# Ops at the sizes of real models: ResNet, BERT, Whisper, Llama, a diffusion UNet.
description: conv1d
framework: torch
op:
  constructor: nn.Conv1d(80, 384, 3, padding=1)
inputs: {x: [1, 80, 3000]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: conv2d stem
framework: torch
op:
  constructor: nn.Conv2d(3, 64, 7, stride=2, padding=3, bias=False)
inputs: {x: [1, 3, 224, 224]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: conv2d depthwise
framework: torch
op:
  constructor: nn.Conv2d(96, 96, 3, padding=1, groups=96)
inputs: {x: [1, 96, 56, 56]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: conv2d dilated
framework: torch
op:
  constructor: nn.Conv2d(64, 64, 3, padding=2, dilation=2)
inputs: {x: [1, 64, 32, 32]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: conv3d
framework: torch
op:
  constructor: nn.Conv3d(32, 32, 3, padding=1)
inputs: {x: [1, 32, 4, 16, 16]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: conv transpose2d
framework: torch
op:
  constructor: nn.ConvTranspose2d(128, 64, 2, stride=2)
inputs: {x: [1, 128, 28, 28]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: max pool
framework: torch
op:
  call: F.max_pool2d(x, 3, stride=2, padding=1)
inputs: {x: [1, 64, 112, 112]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: avg pool
framework: torch
op:
  call: F.avg_pool2d(x, 2)
inputs: {x: [1, 128, 56, 56]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: global pool
framework: torch
op:
  call: F.adaptive_avg_pool2d(x, 1)
inputs: {x: [1, 2048, 7, 7]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: batch norm
framework: torch
op:
  constructor: nn.BatchNorm2d(64)
inputs: {x: [1, 64, 56, 56]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: layer norm
framework: torch
op:
  constructor: nn.LayerNorm(768)
inputs: {x: [1, 128, 768]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: group norm
framework: torch
op:
  constructor: nn.GroupNorm(32, 320)
inputs: {x: [1, 320, 32, 32]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: rms norm
framework: torch
op:
  constructor: nn.RMSNorm(2048)
inputs: {x: [1, 64, 2048]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: attention
framework: torch
op:
  call: F.scaled_dot_product_attention(q, k, v)
inputs: {q: [1, 12, 128, 64], k: [1, 12, 128, 64], v: [1, 12, 128, 64]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: causal attention
framework: torch
op:
  call: F.scaled_dot_product_attention(q, k, v, is_causal=True)
inputs: {q: [1, 12, 128, 64], k: [1, 12, 128, 64], v: [1, 12, 128, 64]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: linear
framework: torch
op:
  constructor: nn.Linear(768, 3072)
inputs: {x: [1, 128, 768]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: batched matmul
framework: torch
op:
  call: x @ y
inputs: {x: [12, 128, 64], y: [12, 64, 128]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: embedding
framework: torch
op:
  constructor: nn.Embedding(30522, 768)
inputs: {x: {shape: [1, 128], dtype: int64, values: {integers: {high: 30522}}}}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: gather
framework: torch
op:
  call: torch.gather(x, 1, i)
inputs: {x: [8, 300], i: {shape: [8, 100], dtype: int64, values: {integers: {high: 300}}}}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: sum
framework: torch
op:
  call: x.sum(-1)
inputs: {x: [8, 128, 768]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: variance
framework: torch
op:
  call: x.var(-1)
inputs: {x: [8, 128, 768]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: argmax
framework: torch
op:
  call: x.argmax(-1)
inputs: {x: [8, 32000]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: cumsum
framework: torch
op:
  call: x.cumsum(-1)
inputs: {x: [8, 128]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: softmax
framework: torch
op:
  call: F.softmax(x, dim=-1)
inputs: {x: [12, 128, 128]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: top k
framework: torch
op:
  call: torch.topk(x, 50).values
inputs: {x: [1, 32000]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: gelu
framework: torch
op:
  call: F.gelu(x)
inputs: {x: [1, 128, 3072]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: resize nearest
framework: torch
op:
  call: F.interpolate(x, scale_factor=2.0)
inputs: {x: [1, 64, 32, 32]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: resize bilinear
framework: torch
op:
  call: F.interpolate(x, scale_factor=2.0, mode="bilinear")
inputs: {x: [1, 64, 32, 32]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: pad
framework: torch
op:
  call: F.pad(x, (1, 1, 1, 1), mode="reflect")
inputs: {x: [1, 64, 32, 32]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: concatenate
framework: torch
op:
  call: torch.cat([x, y], dim=1)
inputs: {x: [1, 320, 32, 32], y: [1, 640, 32, 32]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
