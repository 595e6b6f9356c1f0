"""Eager mode."""
