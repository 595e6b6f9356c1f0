"""IREE in a log."""

import re

from opspec.backends.log_cues import LogCues, LogSettings


def flags(text: str, framework: str) -> LogSettings:
    """Those of the compiler's command line. LLVM's stack dump quotes it too, with flags that it added."""
    command = re.search(r"\b(?:iree|torq)-compile .*", text)
    if not command or "Program arguments" in text[: command.start()][-40:]:
        return LogSettings({}, [])
    given = re.findall(r" --((?:iree|torq)-[\w-]{1,80})(?:=([\w,+-]{1,80}))?(?= |$)", command[0])
    return LogSettings({"options": {name: value or True for name, value in given}} if given else {}, [])


CUES = LogCues(
    r"iree[-_]|hal\.executable|hal\.interface|<stdin>:\d+:\d+: error|\.mlir:\d+:\d+: error",
    rank=2,
    framework="jax",
    settings=flags,
)
