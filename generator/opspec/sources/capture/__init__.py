"""Specs from a run of the user's own script or tests."""
