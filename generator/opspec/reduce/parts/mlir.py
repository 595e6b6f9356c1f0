"""The parts of an MLIR spec: the ops of its function main."""

import itertools
import re

from opspec.core.case import bind
from opspec.core.dtypes import parse_dtype
from opspec.core.origin import Origin
from opspec.core.program import Program, Step, Tensor
from opspec.core.spec import Spec
from opspec.inside import cut
from opspec.reduce.parts.base import Parts
from opspec.trial.lab import Lab

_STATIC_TENSOR = re.compile(r"tensor<((?:\d+x)*)(complex<\w+>|\w+)>")
_SOURCE = re.compile(r'"(?:[^"]*/)?([^"/]+\.py)":(\d+)')


class MlirParts(Parts):
    def __init__(self, lab: Lab, whole: Spec) -> None:
        self._lab, self._text = lab, whole.get("op", "mlir")
        module, origin = lab.jaxlib().value(cut.read, text=self._text), bind(whole).origin
        steps = (
            Step(s["op"], s["text"], tuple(s["reads"]), tuple(s["writes"]), _origin(s["location"], origin))
            for s in module["steps"]
        )
        tensors = {name: tensor for name, text in module["types"].items() if (tensor := _tensor(text))}
        super().__init__(whole, Program(tuple(steps), tuple(module["results"]), tensors))

    def spec(self, part: Program, barrier: str | None = None) -> Spec | None:
        # `apart` gives each step copies of its values. A module has no writes in place, so it needs none.
        def plain(names: tuple[str, ...] | list[str]) -> list[str]:
            return [name.partition("#")[0] for name in names]

        if not all(step.writes for step in part.steps) or set(part.inputs) - part.tensors.keys():
            return None
        values = {name: f"input {n}" for n, name in enumerate(part.inputs)}
        built = self._lab.jaxlib().call(
            cut.build,
            text=self._text,
            inputs=dict(zip(values.values(), plain(part.inputs), strict=True)),
            reads={
                step.writes[0].partition(".")[0]: plain([values.get(name, name) for name in step.reads])
                for step in part.steps
            },
            results=plain([values.get(name, name) for name in part.results]),
        )
        if not built.value:
            return None
        own = {f"arg{n}": item for n, item in enumerate(self.whole.data.get("inputs", {}).items())}
        free = (name for n in itertools.count() if (name := f"x{n}") not in self.whole.data.get("inputs", ()))
        inputs = dict(
            own.get(value)
            or (next(free), self._entry(part.tensors[value]) | {"dtype": part.tensors[value].dtype})
            for value in part.inputs
        )
        return self._spec(part, {"mlir": built.value["mlir"]}, inputs)


def _tensor(text: str) -> Tensor | None:
    if not (found := _STATIC_TENSOR.fullmatch(text)) or not (dtype := parse_dtype(found[2])):
        return None
    return Tensor(tuple(int(size) for size in found[1].split("x")[:-1]), dtype)


def _origin(location: str, default: Origin) -> Origin:
    found = _SOURCE.search(location)
    return Origin(default.module_path, f"{found[1]}:{found[2]}") if found else default
