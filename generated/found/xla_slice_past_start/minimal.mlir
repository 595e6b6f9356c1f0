// No StableHLO: torch_xla 2.9.0 fails before any IR exists
// Value out of range (expected to be in range of [N], but got N)
