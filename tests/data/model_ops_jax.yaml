# Ops at the sizes of real models: ResNet, BERT, Whisper, Llama, a diffusion UNet.
description: conv1d
framework: jax
op:
  call: lax.conv(x, w, (1,), "SAME")
inputs: {x: [1, 80, 3000], w: [384, 80, 3]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: conv2d stem
framework: jax
op:
  call: lax.conv(x, w, (2, 2), "SAME")
inputs: {x: [1, 3, 224, 224], w: [64, 3, 7, 7]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: conv2d depthwise
framework: jax
op:
  call: lax.conv_general_dilated(x, w, (1, 1), "SAME", feature_group_count=96)
inputs: {x: [1, 96, 56, 56], w: [96, 1, 3, 3]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: conv2d dilated
framework: jax
op:
  call: lax.conv_general_dilated(x, w, (1, 1), "SAME", rhs_dilation=(2, 2))
inputs: {x: [1, 64, 32, 32], w: [64, 64, 3, 3]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: conv3d
framework: jax
op:
  call: lax.conv(x, w, (1, 1, 1), "SAME")
inputs: {x: [1, 32, 4, 16, 16], w: [32, 32, 3, 3, 3]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: conv transpose2d
framework: jax
op:
  call: lax.conv_transpose(x, w, (2, 2), "VALID")
inputs: {x: [1, 28, 28, 128], w: [2, 2, 128, 64]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: max pool
framework: jax
op:
  call: nnx.max_pool(x, (3, 3), (2, 2), "SAME")
inputs: {x: [1, 112, 112, 64]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: avg pool
framework: jax
op:
  call: nnx.avg_pool(x, (2, 2), (2, 2))
inputs: {x: [1, 56, 56, 128]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: global pool
framework: jax
op:
  call: x.mean((1, 2))
inputs: {x: [1, 7, 7, 2048]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: batch norm
framework: jax
op:
  constructor: nnx.BatchNorm(64, rngs=nnx.Rngs(0))
inputs: {x: [1, 56, 56, 64]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: layer norm
framework: jax
op:
  constructor: nnx.LayerNorm(768, rngs=nnx.Rngs(0))
inputs: {x: [1, 128, 768]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: group norm
framework: jax
op:
  constructor: nnx.GroupNorm(320, rngs=nnx.Rngs(0))
inputs: {x: [1, 32, 32, 320]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: rms norm
framework: jax
op:
  constructor: nnx.RMSNorm(2048, rngs=nnx.Rngs(0))
inputs: {x: [1, 64, 2048]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: attention
framework: jax
op:
  call: jax.nn.dot_product_attention(q, k, v)
inputs: {q: [1, 128, 12, 64], k: [1, 128, 12, 64], v: [1, 128, 12, 64]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: causal attention
framework: jax
op:
  call: jax.nn.dot_product_attention(q, k, v, is_causal=True)
inputs: {q: [1, 128, 12, 64], k: [1, 128, 12, 64], v: [1, 128, 12, 64]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: linear
framework: jax
op:
  constructor: nnx.Linear(768, 3072, rngs=nnx.Rngs(0))
inputs: {x: [1, 128, 768]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: batched matmul
framework: jax
op:
  call: x @ y
inputs: {x: [12, 128, 64], y: [12, 64, 128]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: embedding
framework: jax
op:
  constructor: nnx.Embed(30522, 768, rngs=nnx.Rngs(0))
inputs: {x: {shape: [1, 128], dtype: int32, values: {integers: {high: 30522}}}}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: gather
framework: jax
op:
  call: jnp.take_along_axis(x, i, 1)
inputs: {x: [8, 300], i: {shape: [8, 100], dtype: int32, values: {integers: {high: 300}}}}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: sum
framework: jax
op:
  call: x.sum(-1)
inputs: {x: [8, 128, 768]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: variance
framework: jax
op:
  call: x.var(-1)
inputs: {x: [8, 128, 768]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: argmax
framework: jax
op:
  call: x.argmax(-1)
inputs: {x: [8, 32000]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: cumsum
framework: jax
op:
  call: x.cumsum(-1)
inputs: {x: [8, 128]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: softmax
framework: jax
op:
  call: jax.nn.softmax(x)
inputs: {x: [12, 128, 128]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: top k
framework: jax
op:
  call: lax.top_k(x, 50)[0]
inputs: {x: [1, 32000]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: gelu
framework: jax
op:
  call: jax.nn.gelu(x)
inputs: {x: [1, 128, 3072]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: resize nearest
framework: jax
op:
  call: jax.image.resize(x, (1, 64, 64, 64), "nearest")
inputs: {x: [1, 32, 32, 64]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: resize bilinear
framework: jax
op:
  call: jax.image.resize(x, (1, 64, 64, 64), "bilinear")
inputs: {x: [1, 32, 32, 64]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: pad
framework: jax
op:
  call: jnp.pad(x, ((0, 0), (1, 1), (1, 1), (0, 0)), mode="reflect")
inputs: {x: [1, 32, 32, 64]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
---
description: concatenate
framework: jax
op:
  call: jnp.concatenate([x, y], axis=-1)
inputs: {x: [1, 32, 32, 320], y: [1, 32, 32, 640]}
dtype: bfloat16
target: tt
compile: {device: compile-only}
expect: pass
