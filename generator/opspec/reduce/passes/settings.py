"""Passes that remove what the op is called with: calls, arguments, options, layouts and odd dtypes."""

import re

from opspec.core.case import bind
from opspec.core.dtypes import DTYPES, is_float
from opspec.core.spec import REMOVE, Key, Spec
from opspec.reduce import subsets
from opspec.reduce.parts.base import names_in_code, tidied
from opspec.reduce.problem import Problem
from opspec.reduce.removals import Removal, removals, without


def drop_reference(problem: Problem) -> None:
    """Only a comparison needs it, and with it the program cannot be cut. It costs no trial at a crash."""
    if "reference" in problem.best.data and not problem.failure.kind.is_mismatch:
        problem.consider(problem.best.edit({("reference",): REMOVE}))


def drop_calls(problem: Problem) -> None:
    spec = problem.best

    def with_calls(calls: list[dict[str, object]]) -> Spec:
        if len(calls) > 1:
            return spec.edit({("calls",): calls})
        places = {n: ("dims", n, "value") if n in spec.dims else ("inputs", n, "scalar") for n in calls[0]}
        return spec.edit({("calls",): REMOVE, **{places[name]: value for name, value in calls[0].items()}})

    if calls := spec.data.get("calls"):
        problem.consider(with_calls(subsets.fewest(calls, lambda kept: problem.fails(with_calls(kept)))))


def drop_unused_inputs(problem: Problem) -> None:
    spec = problem.best
    if spec.get("op", "call") and (unused := spec.data.get("inputs", {}).keys() - names_in_code(spec)):
        problem.consider(tidied(spec.edit({("inputs", name): REMOVE for name in unused})))


def drop_arguments(problem: Problem) -> None:
    """And options, variables and layouts. `x.sum(0, keepdim=True)` becomes `x.sum()`."""
    spec = problem.best

    def is_simpler(removed: list[Removal]) -> bool:
        other = without(spec, removed)
        return problem.is_valid(other) and problem.size(other) < problem.size(spec)

    # With other arguments it is another op, which only a message can show to have the same bug.
    allowed = [each for each in removals(spec) if problem.failure.has_message or not each.span]
    candidates = [removal for removal in allowed if is_simpler([removal])]
    subsets.as_many_as_possible(candidates, lambda removed: problem.consider(without(spec, removed)))


def use_float32(problem: Problem) -> None:
    spec, case = problem.best, bind(problem.best)
    odd = {dtype for dtype in (case.dtype, *(i.dtype for i in case.inputs)) if is_float(dtype)} - {"float32"}
    # float32 rounds more than float64, and a tolerance was written for the spec's own dtype.
    may_be_rounding = problem.failure.kind.is_mismatch and (case.tolerance or "float64" in odd)
    if not odd or may_be_rounding:
        return
    changes: dict[Key, object] = {("reference_dtype",): REMOVE}
    default = spec.data.get("dtype", "float32")
    changes["dtype",] = REMOVE if is_float(default) else default
    for item in (item for item in case.inputs if item.dtype in odd):
        changes["inputs", item.name, "dtype"] = REMOVE if is_float(default) and not case.mlir else "float32"
    if case.mlir:
        names = "|".join(DTYPES[dtype].mlir for dtype in odd)
        changes["op", "mlir"] = re.sub(rf"(?<=[x<])(?:{names})(?=[>,])", "f32", case.mlir)
    problem.consider(spec.edit(changes))
