"""Inductor in a log."""

from opspec.backends.log_cues import LogCues

CUES = LogCues(r"_inductor|torchinductor", rank=1)
