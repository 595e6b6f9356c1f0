"""Tenstorrent in a log."""

import re

from opspec.backends.log_cues import LogCues, LogSettings
from opspec.backends.tt.options import OPTIONS


def _settings(text: str, framework: str) -> LogSettings:
    names = "|".join(name for name, values in OPTIONS.items() if values and name != "backend")
    given = re.findall(rf"""\b({names}|optimization-level)["']? ?[=:] ?["']?(\d|[Tt]rue|[Ff]alse)\b""", text)
    options = {
        name.replace("optimization-", "optimization_"): int(value)
        if value.isdigit()
        else value.lower() == "true"
        for name, value in given
    }
    needed = "; this error needs 1 or 2" if "OperationValidationAndFallback" in text else ""
    missing = [] if "optimization_level" in options else [f"compile.options.optimization_level{needed}"]
    return LogSettings({"options": options} if options else {}, missing)


CUES = LogCues(
    r"ttir\.|ttnn\.|TT_FATAL|TT_THROW|tt_torch|tt-metal|MLIR Module|Required: pcc|SHLO to TTIR",
    rank=3,
    settings=_settings,
)
