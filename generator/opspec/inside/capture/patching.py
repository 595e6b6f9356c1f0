"""Changes a module right after the script imports it."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


class ImportWatcher:
    """A finder for sys.meta_path that leaves the finding to the others."""

    def __init__(self) -> None:
        self.before: dict[str, Callable[[], None]] = {}
        self.after: dict[str, Callable[[ModuleType], None]] = {}

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if name not in self.after:
            return None
        others = (finder for finder in sys.meta_path if finder is not self and hasattr(finder, "find_spec"))
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec and spec.loader:

            @around(spec.loader, "exec_module")
            def run(original: Any, module: ModuleType) -> None:
                is_watched = module.__name__ == name  # one loader may serve many modules
                if is_watched and name in self.before:
                    self.before.pop(name)()
                original(module)
                if is_watched and name in self.after:
                    self.after.pop(name)(module)

        return spec


def around(owner: Any, name: str) -> Callable[[Callable[..., Any]], None]:
    """A decorator that replaces `owner.name`. The new function gets the old one as its first argument."""

    def replace(wrapper: Callable[..., Any]) -> None:
        original = getattr(owner, name)

        @functools.wraps(original)
        def replacement(*args: Any, **kwargs: Any) -> Any:
            return wrapper(original, *args, **kwargs)

        setattr(owner, name, replacement)

    return replace
