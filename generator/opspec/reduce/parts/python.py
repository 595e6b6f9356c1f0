"""The parts of a torch or jax spec."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from opspec.backends import scripts
from opspec.core import imports
from opspec.core.case import bind
from opspec.core.code import import_statement
from opspec.core.dtypes import DTYPES
from opspec.core.hooks import hook
from opspec.core.program import Program, Tensor
from opspec.core.spec import REMOVE, Spec
from opspec.experiment.experiment import Experiment
from opspec.inside import probe
from opspec.reduce.parts import python_reader, python_writer
from opspec.reduce.parts.base import Parts, names_in_code

RANDOM_FILLS = ("normal", "uniform", "integers")
_INPUT_SHARE = 4  # inputs that take more than this part of the memory limit are followed on shapes alone


class PythonParts(Parts):
    def __init__(self, whole: Spec, program: Program) -> None:
        super().__init__(whole, program)
        self._taken = {*names_in_code(whole), *whole.dims} - set(whole.data.get("inputs", ()))

    @classmethod
    def of(cls, experiment: Experiment, spec: Spec, folder: Path, keeps_draws: bool) -> "PythonParts | None":
        """Runs the op on the CPU, and saves its intermediates in the folder. None if it does not run.

        With `keeps_draws`, the parts get the very values that were drawn for the spec's own inputs.
        """
        case = bind(spec)
        names = list(spec.data.get("inputs", ()))
        code = spec.get("op", "call") or f"op({', '.join(names)})"
        drawn = [item.name for item in case.inputs if keeps_draws and item.fill in RANDOM_FILLS]
        seen = watch(experiment, spec, code, folder, unsaved=set(names) - set(drawn))
        if seen is None:
            return None
        program = python_reader.read(code, names, seen, case.origin)
        return cls(spec, _with_shardings(program, {item.name: item.sharding for item in case.inputs}))

    def spec(self, part: Program, barrier: str | None = None) -> Spec:
        whole, own = self.whole, self.whole.data.get("inputs", {})
        dtypes = "torch" if whole.data["framework"] == "torch" else "jnp"
        written = python_writer.write(part, own, self._taken, dtypes, barrier)
        inputs = {name: self._input(value, part) for name, value in written.inputs.items()}
        used = names_in_code(whole.edit({("op",): {"call": written.call}}))
        op = (whole.data["op"] if "op" in used else {}) | {"call": written.call}
        if op["call"] == f"op({', '.join(inputs)})":
            del op["call"]
        spec = self._spec(part, op, inputs)
        if "op" not in used:
            spec = spec.edit({("train",): REMOVE})
        needed = [entry for entry in whole.data.get("imports", ()) if not self._is_idle(entry, spec)]
        return spec.edit({("imports",): needed or REMOVE})

    def _input(self, value: str, part: Program) -> dict[str, Any]:
        own, tensor = self.whole.get("inputs", value.partition("#alone")[0]), part.tensors.get(value)
        if own is None:
            return self._entry(part.tensors[value])
        return own | ({"values": {"file": {"path": tensor.path}}} if tensor and tensor.path else {})  # type: ignore[no-any-return]

    def _is_idle(self, entry: str, spec: Spec) -> bool:
        """Whether only removed code used this import. One that no code used is there for its effect."""
        bound = set(imports.bound_by(import_statement(entry)))
        return bool(bound & self._taken) and not bound & names_in_code(spec)


def watch(
    experiment: Experiment, spec: Spec, code: str, folder: Path, unsaved: Collection[str] = ()
) -> python_reader.Seen | None:
    """Runs this code over the spec's inputs, on the CPU or else on shapes alone, and gives what it saw."""
    watched = python_reader.instrumented(code, list(spec.data.get("inputs", ())))
    dropped = {(key,): REMOVE for key in ("grad", "reference", "calls")}
    case = bind(experiment.finished(spec).edit({("op", "call"): watched}).edit(dropped))
    fits = case.input_bytes < experiment.lab.machine.memory // _INPUT_SHARE
    for abstract in (False, True) if fits else (True,):
        script = scripts.reference_only(case, abstract)
        script.hooks.before = hook(probe.start, folder=str(folder), unsaved=list(unsaved))
        if found := scripts.query(experiment.lab, script, hook(probe.collected)).value:
            return {place: _tensor(fields) for place, fields in found["places"].items()}
    return None


def _tensor(fields: dict[str, Any] | None) -> Tensor | None:
    if not fields or fields["dtype"] not in DTYPES:
        return None
    as_tuples: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in fields.items()}
    return Tensor(**as_tuples)


def _with_shardings(program: Program, of_inputs: dict[str, Any]) -> Program:
    """The CPU does not shard, so a value is taken to be sharded as an operand of its own shape is."""
    tensors = {name: replace(t, sharding=of_inputs.get(name)) for name, t in program.tensors.items()}
    for step in program.steps:
        sharded = [tensors[name] for name in step.reads if name in tensors and tensors[name].sharding]
        for name in tensors.keys() & step.writes:
            alike = (operand.sharding for operand in sharded if operand.shape == tensors[name].shape)
            tensors[name] = replace(tensors[name], sharding=next(alike, None))
    return replace(program, tensors=tensors)
