version: 1
description: "An inverse FFT whose length is no power of two. Found by fuzzing."
framework: jax
op:
  call: "jnp.fft.ifft(x).real"
inputs:
  x: [1, 3]
target: iree
expect:
  error: "failed to legalize operation 'stablehlo.fft' that was explicitly marked illegal"
