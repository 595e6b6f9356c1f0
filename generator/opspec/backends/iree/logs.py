"""IREE in a log."""

import re

from opspec.backends.frameworks.op_names import function_named
from opspec.backends.log_cues import Excerpt, LogCues, LoggedInput, LoggedOp, LogSettings
from opspec.core.dtypes import parse_dtype
from opspec.core.spec import MISSING


def flags(text: str, framework: str) -> LogSettings:
    """Those of the compiler's command line. LLVM's stack dump quotes it too, with flags that it added."""
    command = re.search(r"\b(?:iree|torq)-compile .*", text)
    if not command or "Program arguments" in text[: command.start()][-40:]:
        return LogSettings({}, [])
    given = re.findall(r" --((?:iree|torq)-[\w-]{1,80})(?:=([\w,+-]{1,80}))?(?= |$)", command[0])
    return LogSettings({"options": {name: value or True for name, value in given}} if given else {}, [])


def missing_symbol(excerpt: Excerpt) -> LoggedOp | None:
    """The linker misses libm's `tanf`, for a dispatch named after its shape: `..._elementwise_8x100_f32`."""
    found = re.search(
        r"undefined symbol: (\w+)\n(?:>>>.*\n)*?>>>.*_elementwise_([\dxD]+)_([a-z\d]+)", excerpt.ending
    )
    if not found or not (
        function := function_named(f"jnp.{found[1]}") or function_named(f"jnp.{found[1][:-1]}")
    ):
        return None
    x = LoggedInput(
        [int(size) if size.isdigit() else MISSING for size in found[2].split("x")], parse_dtype(found[3])
    )
    takes_two = function in ("jnp.pow", "jnp.fmod", "jnp.atan2", "jnp.fmax", "jnp.fmin", "jnp.hypot")
    return LoggedOp(f"{function}({'x, y' if takes_two else 'x'})", [x] * (1 + takes_two), "jax")


CUES = LogCues(
    r"iree[-_]|hal\.executable|hal\.interface|<stdin>:\d+:\d+: error|\.mlir:\d+:\d+: error",
    rank=2,
    framework="jax",
    settings=flags,
    guessers=(missing_symbol,),
)
