// No StableHLO: torch_xla 2.9.0 fails before any IR exists
// SIGFPE
