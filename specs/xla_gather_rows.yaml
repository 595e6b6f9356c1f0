description: "A control: indices whose bound follows a dim."
framework: jax
op: table[ids]
inputs: {table: [V, 64], ids: {shape: [4, 16], dtype: int32, values: {integers: [0, V]}}}
dims: {V: 1000}
grad: true
expect: pass
