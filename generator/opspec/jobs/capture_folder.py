"""The folder that `capture` writes: a spec for each program, with the user's values only where needed."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from opspec.core import code, imports
from opspec.core.failure import Failure
from opspec.core.spec import Key, Spec
from opspec.jobs.capture import Capture, watch
from opspec.sources.capture.command import Command
from opspec.sources.capture.specs import Captured
from opspec.sources.specs import files, overrides
from opspec.storage.folder import Folder
from opspec.storage.manifest import Owner


class Values(StrEnum):
    NEEDED = "needed"
    ALL = "all"
    NONE = "none"


@dataclass(frozen=True)
class Written:
    path: Path
    target: str
    failure: Failure | None  # the one that it expects
    weights: list[str]  # the inputs whose files hold the user's weights
    data: list[str]  # and those that hold other values of the user's

    def to_json(self) -> dict[str, Any]:
        failure = self.failure.headline if self.failure else None
        facts = {"target": self.target, "failure": failure, "weights": self.weights, "data": self.data}
        return {"spec": str(self.path), **facts}


@dataclass(frozen=True)
class CaptureResult:
    written: list[Written]
    notes: list[str]
    python: str | None
    interrupted: bool


def capture(
    command: Command,
    out: Path,
    values: Values = Values.NEEDED,
    changes: Sequence[overrides.Override] = (),
    force: bool = False,
) -> CaptureResult:
    """Each compiled program is written as it appears, so it stays even if opspec itself is killed."""
    folder = Folder(out, Owner.of("capture", str(command), out), force)
    contents: dict[str, str | Path] = {}

    def add(program: Captured, keeps_values: bool, failure: Failure | None = None) -> Written:
        keeps_values = values is Values.ALL or (keeps_values and values is Values.NEEDED)
        spec = overrides.apply(program.spec if keeps_values else program.without_values(), changes)
        kept = [name for name in Capture.users_data(spec) if name in program.inputs]
        contents.update(_files(spec, kept))
        weights = [name for name in kept if program.inputs[name].is_weight]
        data = [name for name in kept if name not in weights]
        return Written(out / f"{spec.name}.yaml", str(spec.data["target"]), failure, weights, data)

    def on_program(program: Captured, _python: str) -> None:
        add(program, keeps_values=False)
        folder.write(contents)

    with folder.locked(()), tempfile.TemporaryDirectory(prefix="opspec-") as scratch:
        found = watch(command, Path(scratch), on_program, dry=False)
        contents.clear()
        written = [add(*choice) for choice in _choices(found)]
        if written:
            folder.write(contents)
    return CaptureResult(written, _notes(found), found.python, found.interrupted)


def _choices(found: Capture) -> list[tuple[Captured, bool, Failure | None]]:
    """For each program: its form, whether it needs its values, and the failure that it most likely gave."""
    chosen = {p.spec.name: (p, p.reads_values, None) for p in found.programs}
    blamed: dict[str, tuple[Captured, bool, Failure | None]] = {}
    for suspicion in found.suspicions:
        needs_values = suspicion.shown.needs_values
        for suspect in suspicion.suspects[:1]:
            blamed.setdefault(
                suspect.spec.name, (suspect, needs_values or suspect.reads_values, suspicion.shown.failure)
            )
        # A wrong result may come from any of the programs that led to it.
        for suspect in reversed(suspicion.suspects) if suspicion.shown.failure.kind.is_mismatch else ():
            if suspect.spec.name in chosen:
                chosen[suspect.spec.name] = suspect.without_expectation(), True, None
    return list((chosen | blamed).values())


def _files(spec: Spec, kept: list[str]) -> dict[str, str | Path]:
    """The spec, with the files that it names."""
    sources = {name: Path(spec.get("inputs", name, "values", "file", "path")) for name in kept}
    places = {name: f"{spec.name}.values/{source.name}" for name, source in sources.items()}
    moved: dict[Key, Any] = {("inputs", name, "values"): {"file": place} for name, place in places.items()}
    modules = imports.local_files(map(code.import_statement, spec.data.get("imports", ())), spec.folder)
    return {
        f"{spec.name}.yaml": files.dump(spec.edit(moved).data),
        **{places[name]: source for name, source in sources.items()},
        **{str(path.relative_to(spec.folder)): path for path in modules},
    }


def _notes(found: Capture) -> list[str]:
    unexplained = [s.shown.failure.headline[:300] for s in found.suspicions if not s.suspects]
    notes = [*found.notes, *(f"no captured program is behind this failure: {line}" for line in unexplained)]
    return [*notes, found.why_no_failure] if found.why_no_failure else notes
