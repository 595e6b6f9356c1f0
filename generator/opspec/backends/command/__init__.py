"""Any compiler with a command line."""
