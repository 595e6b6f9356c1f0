"""What a command has done so far, from the events of its journal."""

import time
from collections.abc import Iterable
from typing import NamedTuple

from opspec.inside.capture.journal import Entered, Event, Note, Program, Raised, Route

# A script that compiles something also runs modules and single ops, to set up and to compare with.
_RANKS = {Route.COMPILE: 2, Route.LAZY: 2, Route.MODULE: 1, Route.OP: 0}


class Work(NamedTuple):
    """A compiler's, on one program."""

    program: str
    is_compiled: bool
    since: float


class Error(NamedTuple):
    raised: Raised
    programs: dict[str, Program]  # as they were then; a later test may call them with other values


class History:
    def __init__(self) -> None:
        self.programs: dict[str, Program] = {}
        self.errors: list[Error] = []
        self.unfinished: dict[int, Work] = {}  # by process
        self.last_entered: list[str] = []  # the latest last
        self.notes: list[str] = []

    def add(self, event: Event) -> None:
        match event:
            case Program(withdrawn=True):
                self.programs.pop(event.id, None)
            case Program():
                self.programs[event.id] = event
            case Entered(program=None):
                self.unfinished.pop(event.pid, None)
            case Entered(program=str(program)):
                self.unfinished[event.pid] = Work(program, event.is_compiled, time.monotonic())
                self.last_entered = [*(name for name in self.last_entered[-7:] if name != program), program]
            case Raised():
                names = [name for name in (event.program, *event.recent) if name and name in self.programs]
                self.errors.append(Error(event, {name: self.programs[name] for name in names}))
            case Note(text=text) if text not in self.notes:
                self.notes.append(text)

    @property
    def longest_wait(self) -> float:
        """For a compiler that is at work now, in seconds."""
        return max((time.monotonic() - work.since for work in self.unfinished.values()), default=0)


def foremost(programs: Iterable[Program]) -> list[Program]:
    """The compiled programs; if there are none, the module calls; if there are none, the single ops."""
    whole = [program for program in programs if not program.is_attempt]
    best = max((_RANKS[program.route] for program in whole), default=0)
    return [program for program in whole if _RANKS[program.route] == best]


def is_compiled(program: Program) -> bool:
    return program.route in (Route.COMPILE, Route.LAZY) and not program.is_attempt
