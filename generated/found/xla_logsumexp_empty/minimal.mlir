// No StableHLO: torch_xla 2.9.0 fails before any IR exists
// Check failed: N < *rinfo.element_count.scalar_size (N vs. N)
