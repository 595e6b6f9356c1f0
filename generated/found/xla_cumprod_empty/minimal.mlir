// No StableHLO: torch_xla 2.9.0 fails before any IR exists
// Error while lowering: [N] aten::cumprod, scope=place0.N, location=__call__@_ops.py:N, xla_shape=f32[N], dynamic_dims: (N), dim=N
