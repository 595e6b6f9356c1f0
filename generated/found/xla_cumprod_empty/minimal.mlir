// No StableHLO: torch_xla 2.9.0 fails before any IR exists
// Error while lowering: [] aten::cumprod, xla_shape=f32[N]{N}, dynamic_dims: (), dim=N
