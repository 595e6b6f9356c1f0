"""The journal: one file to which every process of the command appends what it does, before it does it.

opspec reads it while the command runs, so a crash or a hang loses nothing.
"""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

JOURNAL = "journal.jsonl"
SETTINGS = "settings.json"


class Route(str, Enum):  # noqa: UP042
    """How a program reaches a compiler, if it does."""

    COMPILE = "compile"  # a graph of torch.compile, or a function under jax.jit
    LAZY = "lazy"  # ops on XLA tensors, up to the point where their results are needed
    MODULE = "module"  # an outermost call of a module, with no compiler
    OP = "op"  # one jax op outside jit


@dataclass
class Card:
    """Hardware that a script may ask for. Where there is none, the CPU stands in."""

    name: str  # as a backend of torch.compile, a PJRT device and a jax platform
    device_files: str  # a glob
    emulators: list[str]  # environment variables with which its compiler needs no card
    packages: list[str]  # of its makers, that a script may import


@dataclass
class Settings:
    dry: bool  # whether torch's compilers and XLA's devices are replaced by the CPU
    cards: list[Card]

    @classmethod
    def from_json(cls, text: str) -> Settings:
        data = json.loads(text)
        return cls(data["dry"], [Card(**card) for card in data["cards"]])


@dataclass
class Program:
    """Written again, with the same id, whenever more is known."""

    name: str
    framework: str
    route: Route
    id: str = ""
    listing: str = ""  # the file that holds it
    python: str = ""
    search_path: list[str] = field(default_factory=list)  # where the script's own modules are
    test: str | None = None
    backend: str | None = None  # of torch.compile
    device: str = "cpu"  # torch's name, the PJRT device for an XLA tensor, or jax's platform
    stood_in: bool = False  # whether the CPU ran it in place of that device or backend
    options: dict[str, Any] = field(default_factory=dict)
    torch_options: dict[str, Any] = field(default_factory=dict)
    env: dict[str, str] = field(default_factory=dict)
    mesh: dict[str, int] = field(default_factory=dict)
    output_sharding: list[Any] | None = None
    dims: dict[str, int] = field(default_factory=dict)
    calls: list[dict[str, Any]] = field(default_factory=list)  # by dim, or by the number of a scalar input
    needs_grad: bool = False  # whether it was compiled for training
    grad: bool = False  # whether the script went on to its backward pass
    is_attempt: bool = False  # an XLA op that is being traced; of interest only if the process dies there
    withdrawn: bool = False


@dataclass
class Entered:
    """A compiler is at work on this program, or with None is no longer."""

    pid: int
    program: str | None
    is_compiled: bool = False  # whether it is the compiled code that runs now


@dataclass
class Raised:
    text: str  # as Python prints it, after what the test printed
    program: str | None  # the one that it came out of
    is_compiled: bool
    recent: list[str]  # the programs that the script or test has used, latest first
    test: str | None
    ends_run: bool  # of the script or the test; otherwise it may yet be caught
    is_delayed: bool  # whether it is from a runtime that reports an error only when a result is needed
    is_own: bool  # whether the script or one of its checks raised it, and not a framework
    is_assertion: bool


@dataclass
class Note:
    text: str


Event = Program | Entered | Raised | Note
_EVENTS = {kind.__name__: kind for kind in (Program, Entered, Raised, Note)}


def line_of(event: Event) -> bytes:
    return json.dumps([type(event).__name__, vars(event)]).encode() + b"\n"


def event_of(line: bytes) -> Event:
    kind, data = json.loads(line)
    event: Event = _EVENTS[kind](**data)
    if isinstance(event, Program):
        event.route = Route(event.route)
    return event
