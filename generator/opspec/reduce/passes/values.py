"""Passes over the values of inputs. Random ones are plainest; a failure that needs certain ones gets them."""

import bisect
import math
import shutil
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from opspec.core.case import Input, bind
from opspec.core.dtypes import is_inexact
from opspec.core.failure import Kind
from opspec.core.spec import REMOVE, Key, Spec
from opspec.inside import arrays
from opspec.reduce import subsets
from opspec.reduce.parts.python import RANDOM_FILLS, watch
from opspec.reduce.problem import Problem
from opspec.trial.remote import Remote
from opspec.trial.worker import Host

_MOST_LITERAL = 64  # elements that a reader takes in at a glance
_MOST_ONE_BY_ONE = 8  # inputs, or elements, that are worth a trial each
_STORED = ("file", "literal")


def use_random_values(problem: Problem) -> None:
    """Saved or chosen values become random ones, so the result needs no file and holds no one's data."""
    if problem.fails_on_some_draws:
        return
    spec = problem.best
    plainer = {item.name: fill for item in bind(spec).inputs if (fill := _random_fill(problem, item))}

    def works(names: list[str]) -> bool:
        return problem.consider(spec.edit({("inputs", name, "values"): plainer[name] for name in names}))

    if len(plainer) <= _MOST_ONE_BY_ONE:
        subsets.as_many_as_possible(list(plainer), works)
    else:
        works(list(plainer))


def crop_values(problem: Problem) -> None:
    """Keeps the part of the values that fails. Lowering a size keeps only their start, or draws anew."""
    spec = frozen(problem, problem.best) if depends_on_values(problem) else None
    if not spec or (problem.fails_on_some_draws and not _rewrite(problem, spec)):
        return
    for name, shape in spec.shapes.items():
        for axis in range(len(shape)):
            spec = _cropped_along(problem, spec, name, axis)


def write_values_out(problem: Problem) -> None:
    """A small case that depends on its values gets literal ones, and round ones if it can."""
    if not depends_on_values(problem) or not (spec := frozen(problem, problem.best)):
        return
    stored = [item for item in bind(spec).inputs if item.fill == "file"]
    if sum(item.size for item in stored) > _MOST_LITERAL or any("complex" in item.dtype for item in stored):
        if all(item.fill not in RANDOM_FILLS for item in bind(problem.best).inputs):
            _rewrite(problem, _with_named_files(problem, spec, stored))
        return
    exact = {item.name: numpy_of(problem).value(arrays.as_lists, path=item.values["path"]) for item in stored}
    for digits in (0, 1, 3, None):
        literals = {name: _rounded(data, digits) for name, data in exact.items()}
        if _rewrite(
            problem, spec.edit({("inputs", n, "values"): {"literal": v} for n, v in literals.items()})
        ):
            return


def depends_on_values(problem: Problem) -> bool:
    """Whether random values failed on some draws only, or could not take the place of stored ones."""
    return problem.fails_on_some_draws or any(item.fill in _STORED for item in bind(problem.best).inputs)


def frozen(problem: Problem, spec: Spec, names: Collection[str] | None = None) -> Spec | None:
    """The spec with these inputs, or all but the constant ones, in .npy files of just their shape."""
    case = bind(spec)
    if names is None:
        names = [item.name for item in case.inputs if item.fill in (*RANDOM_FILLS, *_STORED)]
    if case.calls and spec.dims:  # the shapes change from call to call
        return None
    as_jax = {("framework",): "jax", ("op",): {}} if case.mlir else {}
    seen = watch(
        problem.experiment,
        spec.edit(as_jax),
        "None",
        problem.scratch,
        set(case.names) - set(names),
    )
    paths = {name: tensor.path for name in names if (tensor := (seen or {}).get(name)) and tensor.path}
    return with_files(spec, paths) if len(paths) == len(names) else None


def numpy_of(problem: Problem) -> Remote:
    lab = problem.experiment.lab
    return Remote(lab.machine, Host(lab.python), preload=("numpy",))


def with_files(spec: Spec, paths: Mapping[str, str]) -> Spec:
    return spec.edit({("inputs", name, "values"): {"file": {"path": path}} for name, path in paths.items()})


def _random_fill(problem: Problem, item: Input) -> Any:
    """None if it has the plainest already."""
    if problem.failure.kind is Kind.RAISES and item.fill != "file":  # they were chosen to be rejected
        return None
    if is_inexact(item.dtype):
        is_default = item.fill == "normal" and item.values == {"mean": 0, "std": 1}
        return None if is_default or item.fill not in (*RANDOM_FILLS, *_STORED, "constant") else REMOVE
    if item.fill != "file" or not (saved := frozen(problem, problem.best, [item.name])):
        return None
    # Integers are often indices, so they stay within the range that they had.
    path = saved.get("inputs", item.name, "values", "file", "path")
    low, high = numpy_of(problem).value(arrays.extremes, path=path) or (0, 0)
    return {"constant": low} if low == high else {"integers": {"low": int(low), "high": int(high) + 1}}


def _cropped_along(problem: Problem, spec: Spec, name: str, axis: int) -> Spec:
    """Bisects for the latest start that still fails, and then for the earliest end."""
    size, best = spec.shapes[name][axis], spec
    # Axes of other inputs that have the same size may have to follow.
    tied = [(n, a) for n, shape in spec.shapes.items() for a, s in enumerate(shape) if s == size]

    def fails(start: int, stop: int) -> bool:
        nonlocal best
        candidates = (_cropped(problem, spec, axes, start, stop) for axes in ([(name, axis)], tied))
        if (valid := next(filter(problem.is_valid, candidates), None)) and problem.consider(valid):
            best = valid
        return best is valid

    start = bisect.bisect_left(range(size), True, lo=1, key=lambda start: not fails(start, size)) - 1
    bisect.bisect_left(range(size), True, lo=start + 1, key=lambda stop: fails(start, stop))
    return best


def _cropped(problem: Problem, spec: Spec, axes: list[tuple[str, int]], start: int, stop: int) -> Spec:
    changes: dict[Key, Any] = {}
    for item in (item for item in bind(spec).inputs if item.name in dict(axes)):
        ranges = [[start, stop] if (item.name, a) in axes else [0, size] for a, size in enumerate(item.shape)]
        shape = changes["inputs", item.name, "shape"] = [end - begin for begin, end in ranges]
        if item.fill == "file":
            changes["inputs", item.name, "values", "file", "path"] = numpy_of(problem).value(
                arrays.crop, path=item.values["path"], ranges=ranges, shape=shape, folder=str(problem.scratch)
            )
    return spec.edit(changes)


def _rewrite(problem: Problem, spec: Spec) -> bool:
    """Another way to write the best case, which need not be smaller."""
    if fails := problem.fails(spec):
        problem.adopt(spec)
    return fails


def _with_named_files(problem: Problem, spec: Spec, stored: list[Input]) -> Spec:
    (folder := problem.scratch / "result").mkdir(exist_ok=True)
    paths = {
        item.name: shutil.copy(Path(item.values["path"]), folder / f"{item.name}.npy") for item in stored
    }
    return with_files(spec, {name: str(path) for name, path in paths.items()})


def _rounded(data: Any, digits: int | None) -> Any:
    if isinstance(data, list):
        return [_rounded(item, digits) for item in data]
    if digits is None or not (isinstance(data, float) and data and math.isfinite(data)):
        return data
    return round(data, digits) or 0.0  # and never -0.0, which would look meant
