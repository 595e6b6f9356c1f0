description: "XLA multiplies by the reciprocal, so the last bit differs from NumPy. `explain` names the pass."
framework: jax
op: x / 3.0
inputs:
  x: [8, 128]
reference: np.asarray(x) / np.float32(3.0)
tolerance: {atol: 0, rtol: 0}
expect:
  mismatch: values
