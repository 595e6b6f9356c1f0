"""Has each script import the user's helper modules anew, so that none finds the globals of the last.

A helper that caches a table, as many models do, would otherwise give a small case a large case's table.
"""

import functools
import sys
import types
from importlib.machinery import SourceFileLoader
from typing import Any

_roots: set[str] = set()  # the top-level names of the helpers
_forgotten: set[str] = set()


def watch(roots: list[str]) -> None:
    if roots:
        _roots.update(roots)
        _load_from_source()


def is_helper(module: str) -> bool:
    return module.partition(".")[0] in _roots


def forget() -> bool:
    """False if they cannot be forgotten."""
    names = [name for name in sys.modules if is_helper(name)] if _roots else []
    if not names:
        return True
    if _have_patched_others():  # a second import would wrap the wrapper
        return False
    for name in names:
        del sys.modules[name]
    _forgotten.update(names)
    return True


def were_forgotten() -> bool:
    return bool(_forgotten)


@functools.cache
def _have_patched_others() -> bool:
    """Whether another module, or one of its classes, now holds a function of theirs."""
    for name, module in list(sys.modules.items()):
        if is_helper(name) or name == "__main__" or not isinstance(module, types.ModuleType):
            continue
        values = list(object.__getattribute__(module, "__dict__").values())
        classes = [value for value in values if issubclass(type(value), type) and value.__module__ == name]
        for value in (*values, *(value for owner in classes for value in vars(owner).values())):
            if type(value) is types.FunctionType and is_helper(value.__globals__.get("__name__", "")):
                return True
    return False


@functools.cache
def _load_from_source() -> None:
    """Python trusts its bytecode after an edit that keeps the file's size and falls in the same second."""
    load = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, name: str) -> Any:
        return _compiled(loader.path) if is_helper(name) else load(loader, name)

    SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]


@functools.cache  # after an edit, opspec takes another child
def _compiled(path: str) -> types.CodeType:
    with open(path, "rb") as file:
        return compile(file.read(), path, "exec", dont_inherit=True)
