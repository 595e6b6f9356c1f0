"""Finds targets through the entry point group `opspec.targets`, opspec's own like any other."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points

from opspec.backends.target import Target
from opspec.core.case import Case
from opspec.core.errors import OpspecError, Unavailable, suggest


@cache
def _entries() -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in entry_points(group="opspec.targets")}


@cache
def target_named(name: str) -> Target:
    if name not in _entries():
        raise OpspecError(f"unknown target {name!r}; {suggest(name, _entries())}")
    try:
        target: Target = _entries()[name].load()(name)
    except Exception as error:
        raise Unavailable(f"the target {name} ({_entries()[name].value}) does not load: {error!r}") from None
    return target


def target_of(case: Case) -> Target:
    return target_named(case.target)


def target_names() -> list[str]:
    return list(_entries())


def all_targets() -> list[Target]:
    return [target_named(name) for name in _entries()]
