"""Torq."""
