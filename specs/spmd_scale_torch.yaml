description: "A scaled input, split in two along its batch. `generate --stage spmd` gives a 4x1x8x16 module."
framework: torch
op: 2.0 * x
inputs:
  x: {shape: [8, 1, 8, 16], sharding: [a, null, null, null]}
mesh: {a: 2, b: 4}
compile: {mode: lazy}
expect: pass
