"""The spec of a captured program."""

import json
import os
import re
import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from opspec.backends.handover import has_target, target_keys
from opspec.core import code, imports
from opspec.core.spec import REMOVE, Key, Spec
from opspec.experiment.listed import spec_keys
from opspec.inside.capture.journal import Program
from opspec.inside.record.listing import Input, Listing
from opspec.sources.specs.check import normalise


@dataclass(frozen=True)
class Captured:
    spec: Spec  # with the recorded values
    inputs: dict[str, Input]
    reads_values: bool
    notes: list[str]

    def without_values(self) -> Spec:
        """With values that only resemble the recorded ones."""
        entries: dict[Key, Any] = {("inputs", name): item.entry for name, item in self.inputs.items()}
        return normalise(self.spec.edit(entries))

    def without_expectation(self) -> "Captured":
        return replace(self, spec=self.spec.edit({("expect",): REMOVE}))


class Specs:
    """Gives each distinct program a name, and keeps the files that its spec needs in one folder."""

    def __init__(self, folder: Path, script: str) -> None:
        self._folder, self._script = folder, script
        self._names: dict[str, str] = {}  # by what tells a program from another
        self._built: dict[str, Captured | None] = {}

    def of(self, program: Program) -> Captured | None:
        """None if it computes nothing."""
        if (key := repr(program)) not in self._built:
            self._built[key] = self._build(program)
        return self._built[key]

    def _build(self, program: Program) -> Captured | None:
        listing = _read(program)
        if not listing.steps:
            return None
        keys, inputs = spec_keys(listing, program.grad, taken=program.dims)
        names = {id(item): name for name, item in inputs.items()}
        calls = [
            {names[id(listing.inputs[int(k)])] if k.isdigit() else k: value for k, value in call.items()}
            for call in program.calls
        ]
        facts = {"dims": program.dims, "calls": calls, "grad": program.grad, "mesh": program.mesh}
        facts["output_sharding"] = program.output_sharding
        data = {"framework": program.framework, **keys, **target_keys(program)}
        data |= {key: value for key, value in facts.items() if value}
        name = self._name(program, data)
        data["description"] = f"Captured from {Path(program.test or self._script).name}."
        self._link_values(data.get("inputs", {}))
        self._copy_modules(listing.imports, program)
        spec = normalise(Spec(data, self._folder / f"{name}.yaml", name))
        notes = [
            f"{name} leaves out {what}, which a spec cannot say" for what in dict.fromkeys(listing.left_out)
        ]
        if not has_target(program):
            notes.append(
                f"no target stands for the backend {program.backend}; choose one with --set target=..."
            )
        return Captured(spec, inputs, listing.reads_values, notes)

    def _name(self, program: Program, data: dict[str, Any]) -> str:
        """Programs are the same if they differ only in their values. What is learnt later does not count."""
        if program.id not in self._names:
            forms = {name: entry | {"values": None} for name, entry in data.get("inputs", {}).items()}
            identity = json.dumps(data | {"inputs": forms})
            if identity not in self._names:
                stem = (
                    re.sub(r"^torch_dynamo_resume_in_|\W", "", program.name, flags=re.ASCII).strip("_")
                    or "op"
                )
                taken = {name.lower() for name in self._names.values()}
                names = (stem if n == 1 else f"{stem}_{n}" for n in range(1, len(taken) + 2))
                self._names[identity] = next(name for name in names if name.lower() not in taken)
            self._names[program.id] = self._names[identity]
        return self._names[program.id]

    def _link_values(self, entries: dict[str, Any]) -> None:
        """Gives each file the name of its input, which is how it will lie beside a script."""
        for name, entry in entries.items():
            if file := entry.get("values", {}).get("file"):
                source = Path(file["path"])
                link = source.with_suffix(".d") / f"{name}{source.suffix}"
                if not link.exists():
                    link.parent.mkdir(exist_ok=True)
                    os.link(source, link)
                file["path"] = str(link)

    def _copy_modules(self, modules: list[str], program: Program) -> None:
        """The user's own, such as one that defines a custom op."""
        for folder in map(Path, reversed(program.search_path) if modules else ()):
            for path in imports.local_files(map(code.import_statement, modules), folder):
                copy = self._folder / path.relative_to(folder)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, copy)


def _read(program: Program) -> Listing:
    parts = [Listing.from_json(line) for line in Path(program.listing).read_text().splitlines()]
    if not program.is_attempt:
        return parts[0]
    # Each part holds what is new, and ends in the op that was about to be traced. The next repeats it.
    steps = [step for part in parts for step in part.steps[:-1]] + parts[-1].steps[-1:]
    inputs = {number: item for part in parts for number, item in part.inputs.items()}
    whole = replace(parts[-1], inputs=inputs, steps=steps)
    return whole.leading_to(int(result[1:]) for result in whole.results)
