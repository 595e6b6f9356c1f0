"""Puts the path of each Flax NNX module into jax's name stack, as Flax Linen does by itself."""

from __future__ import annotations

import functools
import re
import threading
from collections.abc import Callable
from typing import Any

import jax

_MARK = "@"  # before a whole path, where other names in the stack are one part each
_calls = threading.local()


def module_path(name_stack: list[str]) -> str | None:
    if marked := [name for name in name_stack if name.startswith(_MARK)]:
        return marked[-1][1:] or None
    return ".".join(name for name in name_stack if re.fullmatch(r"[\w.]+", name)) or None


def wrap_modules(nnx: Any, wrap: Callable[[Any], Any]) -> None:
    """Wraps `__call__` of every module class, also of those that are yet to be defined."""

    def wrap_class(kind: type) -> None:
        if "__call__" in vars(kind):
            kind.__call__ = wrap(vars(kind)["__call__"])  # type: ignore[method-assign]

    def with_descendants(kind: type) -> set[type]:
        return {kind}.union(*map(with_descendants, kind.__subclasses__()))

    inherited = nnx.Module.__init_subclass__.__func__

    def init_subclass(kind: type, /, **keywords: Any) -> None:
        inherited(kind, **keywords)
        wrap_class(kind)

    nnx.Module.__init_subclass__ = classmethod(init_subclass)
    for kind in with_descendants(nnx.Module):
        wrap_class(kind)


@functools.cache
def name_modules(nnx: Any) -> None:
    def wrap(call: Any) -> Any:
        @functools.wraps(call)
        def named(module: Any, /, *args: Any, **kwargs: Any) -> Any:
            outer = getattr(_calls, "paths", {})
            if id(module) not in outer:  # the model, or the copy of a part that a transform has made
                prefix = getattr(_calls, "path", ()) if outer else ()
                _calls.paths = outer | {
                    id(inner): (*prefix, *path) for path, inner in nnx.iter_modules(module)
                }
            before, _calls.path = getattr(_calls, "path", ()), _calls.paths[id(module)]
            try:
                with jax.named_scope(_MARK + ".".join(map(str, _calls.path))):
                    return call(module, *args, **kwargs)
            finally:
                _calls.paths, _calls.path = outer, before

        return named

    wrap_modules(nnx, wrap)
