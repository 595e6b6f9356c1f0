# The ops of the campaign whose findings are in specs/found.
framework: torch
op: F.avg_pool2d(x, 3, stride=2, padding=1, ceil_mode=True)
inputs: {x: [2, 8, 12, 12]}
compile: {mode: lazy}
expect: pass
---
framework: torch
op: F.max_pool2d(x, 2, dilation=2)
inputs: {x: [2, 8, 12, 12]}
compile: {mode: lazy}
expect: pass
---
framework: torch
op: F.adaptive_avg_pool2d(x, 4)
inputs: {x: [2, 8, 12, 12]}
compile: {mode: lazy}
expect: pass
---
framework: torch
op: F.adaptive_max_pool2d(x, 2)
inputs: {x: [2, 8, 12, 12]}
compile: {mode: lazy}
expect: pass
---
framework: torch
op: F.lp_pool2d(x, 2, 2)
inputs: {x: [2, 8, 12, 12]}
compile: {mode: lazy}
expect: pass
---
framework: torch
op: F.interpolate(x, scale_factor=1.5, mode="nearest")
inputs: {x: [2, 8, 12, 12]}
compile: {mode: lazy}
expect: pass
---
framework: torch
op: F.interpolate(x, size=(7, 9), mode="bilinear", align_corners=True)
inputs: {x: [2, 8, 12, 12]}
compile: {mode: lazy}
expect: pass
---
framework: torch
op: F.pad(x, (2, 2, 1, 1), mode="reflect")
inputs: {x: [2, 8, 12, 12]}
compile: {mode: lazy}
expect: pass
---
framework: torch
op: F.pad(x, (2, 2, 1, 1), mode="replicate")
inputs: {x: [2, 8, 12, 12]}
compile: {mode: lazy}
expect: pass
---
framework: torch
op: F.pad(x, (1, 1, 1, 1), mode="circular")
inputs: {x: [2, 8, 12, 12]}
compile: {mode: lazy}
expect: pass
---
framework: torch
op: F.pad(x, (-1, 2))
inputs: {x: [2, 8, 12, 12]}
compile: {mode: lazy}
expect: pass
---
framework: torch
op: F.pixel_shuffle(x, 2)
inputs: {x: [2, 8, 12, 12]}
compile: {mode: lazy}
expect: pass
---
framework: torch
op: F.unfold(x, 3)
inputs: {x: [2, 8, 12, 12]}
compile: {mode: lazy}
expect: pass
---
framework: torch
op: F.instance_norm(x)
inputs: {x: [2, 8, 12, 12]}
compile: {mode: lazy}
expect: pass
---
framework: torch
op: F.local_response_norm(x, 3)
inputs: {x: [2, 8, 12, 12]}
compile: {mode: lazy}
expect: pass
---
framework: torch
op: torch.cummin(x, -1).indices
inputs: {x: [8, 32]}
compile: {mode: lazy}
expect: pass
---
framework: torch
op: torch.cumprod(x, -1)
inputs: {x: [8, 32]}
compile: {mode: lazy}
expect: pass
---
framework: torch
op: torch.logcumsumexp(x, -1)
inputs: {x: [8, 32]}
compile: {mode: lazy}
expect: pass
---
framework: torch
op: torch.sort(x, -1).values
inputs: {x: [8, 32]}
compile: {mode: lazy}
expect: pass
---
framework: torch
op: torch.topk(x, 3).values
inputs: {x: [8, 32]}
compile: {mode: lazy}
expect: pass
---
framework: torch
op: torch.kthvalue(x, 2).values
inputs: {x: [8, 32]}
compile: {mode: lazy}
expect: pass
---
framework: torch
op: x.argmax(-1)
inputs: {x: [8, 32]}
compile: {mode: lazy}
expect: pass
---
framework: torch
op: x.std(-1)
inputs: {x: [8, 32]}
compile: {mode: lazy}
expect: pass
---
framework: torch
op: x.prod(-1)
inputs: {x: [8, 32]}
compile: {mode: lazy}
expect: pass
---
framework: torch
op: x.amax(0)
inputs: {x: [8, 32]}
compile: {mode: lazy}
expect: pass
---
framework: torch
op: torch.tril(x, -1)
inputs: {x: [8, 32]}
compile: {mode: lazy}
expect: pass
---
framework: torch
op: torch.diagonal(x, 1)
inputs: {x: [8, 32]}
compile: {mode: lazy}
expect: pass
---
framework: torch
op: torch.flip(x, [0, 1])
inputs: {x: [8, 32]}
compile: {mode: lazy}
expect: pass
---
framework: torch
op: x.repeat_interleave(3, dim=1)
inputs: {x: [8, 32]}
compile: {mode: lazy}
expect: pass
---
framework: torch
op: x[:, ::3]
inputs: {x: [8, 32]}
compile: {mode: lazy}
expect: pass
---
framework: torch
op: x[:, -5:]
inputs: {x: [8, 32]}
compile: {mode: lazy}
expect: pass
---
framework: torch
op: x.unfold(1, 4, 2)
inputs: {x: [8, 32]}
compile: {mode: lazy}
expect: pass
---
framework: torch
op: F.glu(x)
inputs: {x: [8, 32]}
compile: {mode: lazy}
expect: pass
---
framework: torch
op: F.normalize(x)
inputs: {x: [8, 32]}
compile: {mode: lazy}
expect: pass
---
framework: torch
op: F.log_softmax(x, -1)
inputs: {x: [8, 32]}
compile: {mode: lazy}
expect: pass
---
framework: torch
op: torch.linalg.vector_norm(x, dim=-1)
inputs: {x: [8, 32]}
compile: {mode: lazy}
expect: pass
---
framework: torch
op: torch.cdist(x, x + 1)
inputs: {x: [8, 32]}
compile: {mode: lazy}
expect: pass
---
framework: torch
op: torch.trace(x)
inputs: {x: [8, 32]}
compile: {mode: lazy}
expect: pass
---
framework: torch
op: torch.diff(x)
inputs: {x: [8, 32]}
compile: {mode: lazy}
expect: pass
---
framework: torch
op: torch.fmod(x, 3)
inputs: {x: [8, 32]}
compile: {mode: lazy}
expect: pass
---
framework: torch
op: (x > 0).all(-1)
inputs: {x: [8, 32]}
compile: {mode: lazy}
expect: pass
---
framework: jax
op: jnp.roll(x, 5, 1)
inputs: {x: {shape: [8, 32], sharding: [null, d]}}
mesh: {d: 4}
expect: pass
---
framework: jax
op: jnp.cumsum(x, 1)
inputs: {x: {shape: [8, 32], sharding: [null, d]}}
mesh: {d: 4}
expect: pass
---
framework: jax
op: x[:, 1::3]
inputs: {x: {shape: [8, 32], sharding: [null, d]}}
mesh: {d: 4}
expect: pass
---
framework: jax
op: jnp.pad(x, ((0, 0), (3, 2)), mode="reflect")
inputs: {x: {shape: [8, 32], sharding: [null, d]}}
mesh: {d: 4}
expect: pass
---
framework: jax
op: lax.top_k(x, 2)[0]
inputs: {x: {shape: [8, 32], sharding: [null, d]}}
mesh: {d: 4}
expect: pass
---
framework: jax
op: jnp.fft.fft(x).real
inputs: {x: {shape: [8, 32], sharding: [null, d]}}
mesh: {d: 4}
expect: pass
---
framework: jax
op: jnp.sort(x)
inputs: {x: [8, 32]}
target: iree
expect: pass
---
framework: jax
op: jnp.cumsum(x, 1)
inputs: {x: [8, 32]}
target: iree
expect: pass
---
framework: jax
op: x.argmax(-1)
inputs: {x: [8, 32]}
target: iree
expect: pass
---
framework: jax
op: jnp.fft.ifft(x).real
inputs: {x: [8, 32]}
target: iree
expect: pass
---
framework: jax
op: jnp.sort(x)
inputs: {x: 8x32xbf16}
target: tt
compile: {device: compile-only}
expect: pass
---
framework: jax
op: lax.cummax(x, 1)
inputs: {x: 8x32xbf16}
target: tt
compile: {device: compile-only}
expect: pass
---
framework: jax
op: jnp.flip(x, 1)
inputs: {x: 8x32xbf16}
target: tt
compile: {device: compile-only}
expect: pass
---
framework: jax
op: x[:, ::-2]
inputs: {x: 8x32xbf16}
target: tt
compile: {device: compile-only}
expect: pass
---
framework: jax
op: jnp.tril(x)
inputs: {x: 8x32xbf16}
target: tt
compile: {device: compile-only}
expect: pass
---
framework: jax
op: x.argmin(0)
inputs: {x: 8x32xbf16}
target: tt
compile: {device: compile-only}
expect: pass
---
framework: jax
op: jnp.cumprod(x, 1)
inputs: {x: 8x32xbf16}
target: tt
compile: {device: compile-only}
expect: pass
---
framework: jax
op: lax.erf_inv(x)
inputs: {x: 8x32xbf16}
target: tt
compile: {device: compile-only}
expect: pass
