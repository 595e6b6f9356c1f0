"""XLA in a log."""

from opspec.backends.log_cues import LogCues, LogSettings


def _settings(text: str, framework: str) -> LogSettings:
    lazy = framework == "torch" and "_dynamo" not in text
    return LogSettings({"mode": "lazy"} if lazy else {}, [])


CUES = LogCues(r"xla|XLA|jax", rank=0, settings=_settings)
