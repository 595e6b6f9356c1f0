description: "A control: a strided convolution."
framework: jax
op: lax.conv(x, w, (2, 2), "SAME")
inputs: {x: [1, 3, 32, 32], w: [16, 3, 7, 7]}
target: iree
expect: pass
