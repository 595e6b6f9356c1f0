"""Hooks: functions of `opspec.inside` that a worker calls with a script's variables."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")


@dataclass(frozen=True)
class Hook(Generic[R]):
    """R is what the function returns. It travels as JSON, so a tuple comes back as a list."""

    function: str
    arguments: dict[str, Any]


def hook(
    function: Callable[Concatenate[dict[str, Any], P], R], /, *_: P.args, **arguments: P.kwargs
) -> Hook[R]:
    """The arguments must be given by name."""
    return Hook(name_of(function), arguments)


def name_of(function: Callable[..., Any]) -> str:
    return f"{function.__module__.removeprefix('opspec.inside.')}.{function.__name__}"


@dataclass
class Hooks:
    before: Hook[None] | None = None  # after the imports and the setup
    passed: Hook[Any] | None = None
    failed: Hook[Any] | None = None
