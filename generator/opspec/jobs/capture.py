"""`capture`: specs of what the user's own command hands to a compiler, and of the failure that it shows."""

import contextlib
import math
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from opspec.core.errors import SpecError
from opspec.core.failure import Failure, Kind, expectation
from opspec.core.spec import Key, Spec
from opspec.inside.capture.journal import Program
from opspec.sources.capture.command import Command, Process
from opspec.sources.capture.failures import Ending, Shown, failures_of
from opspec.sources.capture.history import History, foremost, is_compiled
from opspec.sources.capture.specs import Captured, Specs
from opspec.sources.specs.load import warnings_of

_USUAL_TIMEOUT = 120  # a spec's default, in seconds


@dataclass(frozen=True)
class Suspicion:
    """A failure that the command showed, and the programs that may have given it."""

    shown: Shown
    suspects: list[Captured]  # the likeliest first; the spec of each expects the failure


@dataclass
class Capture:
    """The files that its specs name last as long as the `with` block that made it."""

    python: str | None = None  # the interpreter that ran the programs
    programs: list[Captured] = field(default_factory=list)  # the distinct ones
    suspicions: list[Suspicion] = field(default_factory=list)
    compiled: bool = False  # whether a real compiler got any program
    why_no_failure: str = ""
    notes: list[str] = field(default_factory=list)
    interrupted: bool = False

    @property
    def specs(self) -> list[Spec]:
        return [program.spec for program in self.programs]

    @property
    def failure(self) -> Failure | None:
        """Of several, the first that a program may have given."""
        return self.suspicions[0].shown.failure if self.suspicions else None

    @property
    def suspects(self) -> list[Spec]:
        return [suspect.spec for suspicion in self.suspicions[:1] for suspect in suspicion.suspects]

    @staticmethod
    def users_data(spec: Spec) -> list[str]:
        """The inputs whose values are still the user's weights or data."""
        return [
            name for name, entry in spec.data.get("inputs", {}).items() if "file" in entry.get("values", ())
        ]


@contextlib.contextmanager
def captured(
    command: Command, on_spec: Callable[[Spec, str], None] | None = None, dry: bool = False
) -> Iterator[Capture]:
    """Runs the command. `on_spec` is told of each compiled program, and of its interpreter, as it appears.

    In a dry run the CPU stands in for torch's compilers and for XLA, so the script gets past them.
    """

    def announce(program: Captured, python: str) -> None:
        if on_spec:
            on_spec(program.spec, python)

    with tempfile.TemporaryDirectory(prefix="opspec-") as folder:
        capture = watch(command, Path(folder), announce, dry)
        if capture.interrupted:
            raise KeyboardInterrupt
        yield capture


def watch(command: Command, folder: Path, on_program: Callable[[Captured, str], None], dry: bool) -> Capture:
    """Runs the command to its end, its timeout, or Ctrl-C. The specs' files are in `folder`."""
    (folder / "specs").mkdir()
    run = _Run(command, Specs(folder / "specs", command.script), on_program)
    started, status, interrupted = time.monotonic(), None, False
    with Process(command, folder, dry) as process:
        try:
            while (status := process.wait()) is None:
                run.take(process)
                is_late = command.timeout and time.monotonic() - started > command.timeout
                if is_late or run.history.longest_wait > command.patience:
                    break
        except KeyboardInterrupt:
            interrupted = True
        run.take(process)
        waited = run.history.longest_wait
        process.stop()
        ending = Ending(status, process.output(), waited)
    return run.conclude(ending, interrupted)


class _Run:
    def __init__(self, command: Command, specs: Specs, on_program: Callable[[Captured, str], None]) -> None:
        self._command, self._specs, self._on_program = command, specs, on_program
        self.history = History()
        self._announced: set[str] = set()

    def take(self, process: Process) -> None:
        events = process.news()
        for event in events:
            self.history.add(event)
        for event in events:
            program = self.history.programs.get(event.id) if isinstance(event, Program) else None
            if program and is_compiled(program) and program.id not in self._announced:
                found = self._captured(program)
                if found and found.spec.name not in self._announced:
                    self._on_program(found, program.python)
                self._announced |= {program.id, found.spec.name if found else ""}

    def conclude(self, ending: Ending, interrupted: bool) -> Capture:
        programs = foremost(self.history.programs.values())
        stood_in = any(program.stood_in for program in programs)
        shown = [] if interrupted else failures_of(self.history, ending)
        if stood_in:
            self.history.notes += [
                f"on the CPU the command ended in: {s.failure.headline[:300]}" for s in shown
            ]
        suspicions = [] if stood_in else [self._suspicion(one, ending) for one in shown]
        blamed = [one.shown.suspects[0] for one in suspicions if one.suspects]
        distinct: dict[str, Captured] = {}
        for found in filter(None, map(self._captured, [*programs, *blamed])):
            if found.spec.name not in distinct or found.spec.data.get("grad"):
                distinct[found.spec.name] = found
        for work in self.history.unfinished.values() if interrupted else ():
            if stuck := self._captured(self.history.programs[work.program]):
                distinct.setdefault(stuck.spec.name, stuck)
                self.history.notes.append(f"a compiler was at work on {stuck.spec.name}")
        if not programs and not blamed:
            self.history.notes.append(
                "it called no torch.compile, jax.jit or module, and ran no op on XLA tensors; "
                "or Python ignored PYTHONPATH, as it does with -I, -E and -S"
            )
        return Capture(
            python=next((program.python for program in [*blamed, *programs]), None),
            programs=list(distinct.values()),
            suspicions=suspicions,
            compiled=not stood_in and any(map(is_compiled, [*programs, *blamed])),
            why_no_failure="" if suspicions else _why_no_failure(programs, ending, interrupted),
            notes=list(
                dict.fromkeys([*self.history.notes, *(n for p in distinct.values() for n in p.notes)])
            ),
            interrupted=interrupted,
        )

    def _captured(self, program: Program) -> Captured | None:
        try:
            return self._specs.of(program)
        except SpecError as error:
            self.history.notes.append(
                f"{program.name} gives no valid spec: {str(error).partition(': ')[2][:300]}"
            )
            return None

    def _suspicion(self, shown: Shown, ending: Ending) -> Suspicion:
        changes: dict[Key, Any] = {("expect",): expect} if (expect := expectation(shown.failure)) else {}
        if required := re.search(r"Required: pcc=(0?\.\d+|1)", shown.failure.text):
            changes["tolerance", "pcc"] = float(required[1])
        if shown.failure.kind is Kind.TIMEOUT and ending.waited < _USUAL_TIMEOUT:
            changes["compile", "timeout"] = math.ceil(ending.waited)
        suspects = []
        for program in shown.suspects:
            # For training, torch.compile makes another forward graph, even if the backward pass never comes.
            for_training = [replace(program, grad=True)] if program.needs_grad and not program.grad else []
            for found in filter(None, map(self._captured, [program, *for_training])):
                spec = found.spec.edit(changes)
                with contextlib.suppress(SpecError):  # as for wrong values where nothing was compiled
                    warnings_of(spec)
                    suspects.append(replace(found, spec=spec))
        return Suspicion(shown, suspects)


def _why_no_failure(programs: list[Program], ending: Ending, interrupted: bool) -> str:
    if interrupted:
        return "the command was interrupted"
    if standing := next((program for program in programs if program.stood_in), None):
        absent = standing.backend or standing.device
        return f"the CPU stood in for {absent}, so the command could not show a failure of that compiler"
    if ending.status is None:
        return "the command ran out of time, but not in a compiler"
    return "the command did not fail" + ("" if any(map(is_compiled, programs)) else ", and compiled nothing")
