"""Removes a leading dimension of size 1 from every tensor of an MLIR module. The verifier decides."""

import re

from opspec.core.errors import SpecError
from opspec.core.spec import Spec
from opspec.experiment import mlir_input
from opspec.inside import cut
from opspec.reduce.problem import Problem

_AXIS = re.compile(r"\b((?:iota_)?dimension|axis|dim) = (\d+)(?= : )")
_LIST = re.compile(r"\b(\w+) = array<i64(?:: ([-\d, ]*))?>")
_LISTS_OF_AXES = ("dimensions", "permutation", "broadcast_dimensions")
_ONLY_THE_LAST_AXES = ("fft_length",)  # any other list has one entry for each axis
_NO_PADDING = re.compile(r"(padding = dense<)(?:\[\[0, 0\], (.*?\])|(0))> : tensor<(\d+)x2xi64>")


def lower_ranks(problem: Problem) -> None:
    lowered = [problem.best]
    while lower := _without_leading_axis(problem, lowered[-1]):
        lowered.append(lower)
    for spec in reversed(lowered[1:]):
        if problem.consider(spec):
            return


def _without_leading_axis(problem: Problem, spec: Spec) -> Spec | None:
    leading = [name for name, shape in spec.shapes.items() if shape[:1] == (1,)]
    if not leading or any(
        {"file", "literal"} & set(spec.get("inputs", n, "values", default=())) for n in leading
    ):
        return None
    lab = problem.experiment.lab
    text = lab.jaxlib().value(cut.in_generic_form, text=problem.experiment.finished(spec).get("op", "mlir"))
    if any(found[2] == "0" for found in _AXIS.finditer(text)):  # an op works along it
        return None
    text = _AXIS.sub(lambda found: f"{found[1]} = {int(found[2]) - 1}", text).replace("tensor<1x", "tensor<")
    text = _NO_PADDING.sub(_without_first_padding, _LIST.sub(_without_first_axis, text))
    shapes = {("inputs", name, "shape"): list(spec.shapes[name][1:]) for name in leading}
    try:
        return mlir_input.resolve(lab, spec.edit({("op", "mlir"): text}).edit(shapes))
    except SpecError:
        return None


def _without_first_axis(found: re.Match[str]) -> str:
    name, numbers = found[1], [int(number) for number in re.findall(r"-?\d+", found[2] or "")]
    if name in _LISTS_OF_AXES:
        numbers = [axis - 1 for axis in numbers if axis]
    elif name not in _ONLY_THE_LAST_AXES:
        numbers = numbers[1:]
    return f"{name} = array<i64{': ' * bool(numbers)}{', '.join(map(str, numbers))}>"


def _without_first_padding(found: re.Match[str]) -> str:
    return f"{found[1]}{found[3] or '[' + found[2]}> : tensor<{int(found[4]) - 1}x2xi64>"
