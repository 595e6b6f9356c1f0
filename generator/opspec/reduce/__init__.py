"""Makes a failing case smaller: one problem, and the passes that work on it."""
