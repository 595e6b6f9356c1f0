"""Code that runs in the user's interpreter, where opspec is not installed.

It imports nothing from the rest of opspec, keeps to Python 3.10, and imports a framework only
in the modules that are about that framework.

opspec itself must not import those modules. So for it, `from opspec.inside import stablehlo` gives
a stand-in whose functions have only their names. mypy sees the real module, and checks each call.
"""

from types import SimpleNamespace
from typing import TYPE_CHECKING


class _StandIn:
    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, function: str) -> SimpleNamespace:
        return SimpleNamespace(__module__=self._module, __name__=function)


if not TYPE_CHECKING:

    def __getattr__(name: str) -> _StandIn:
        if name.startswith("_"):
            raise AttributeError(name)
        return _StandIn(f"{__name__}.{name}")
