"""Verdicts: what a trial showed, and how that relates to the expected failure."""
