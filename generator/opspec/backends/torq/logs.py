"""Torq in a log."""

from opspec.backends.iree.logs import flags
from opspec.backends.log_cues import LogCues

CUES = LogCues(r"torq[-_]|LRAM", rank=4, framework="jax", settings=flags)
