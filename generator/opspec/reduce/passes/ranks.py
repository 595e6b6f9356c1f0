"""Removes dimensions of size 1. `cummax(x, 2)` on [1, 1, 17] becomes `cummax(x, 0)` on [17]."""

import ast
import itertools
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from opspec.core import code
from opspec.core.case import Input, bind
from opspec.core.spec import CODE_KEYS, REMOVE, Key, Spec
from opspec.experiment.validity import Measure
from opspec.inside import arrays
from opspec.reduce.axes import Axes, axes_of
from opspec.reduce.parts.base import tidied
from opspec.reduce.passes import mlir_ranks
from opspec.reduce.passes.values import frozen, numpy_of
from opspec.reduce.problem import Problem

Dropped = Mapping[str, Collection[int]]  # the axes that each input loses
_MOST_MISSES = 2  # if neither all axes nor one can go, the failure needs its rank


def lower_ranks(problem: Problem) -> None:
    if problem.best.data["framework"] == "mlir":
        mlir_ranks.lower_ranks(problem)
        return
    start = problem.best
    while True:
        spec = problem.best
        choices = list(lower_forms(problem, spec))
        # Where the rank may well matter, one axis goes first. If it cannot, all of them cannot either.
        if choices and spec is start and not are_leading(choices[0][0]):
            choices = choices[-1:]
        needed = problem.numbers and problem.numbers.needed_axes
        if not any(problem.consider(lowered) for dropped, lowered in choices if dropped != needed):
            return


def are_leading(dropped: Dropped) -> bool:
    """Leading axes are a batch, and seldom matter. Without a later one, the others change their role."""
    return all(sorted(axes) == list(range(len(axes))) for axes in dropped.values())


def lower_forms(problem: Problem, spec: Spec) -> Iterator[tuple[Dropped, Spec]]:
    """The few that are worth a trial."""
    return itertools.islice(_lowered(problem, spec), _MOST_MISSES)


def _lowered(problem: Problem, spec: Spec) -> Iterator[tuple[Dropped, Spec]]:
    """Valid specs of a lower rank that compute the same, the lowest first."""
    if not any(1 in shape for shape in spec.shapes.values()):
        return
    axes, rank = axes_of(problem.experiment.lab, spec), max(map(len, spec.shapes.values()))
    idle = idle_axes(spec, axes)
    seen: list[dict[str, list[int]]] = [{name: [] for name in idle}]
    for dropped in _choices(idle, [name for name, shape in spec.shapes.items() if len(shape) == rank]):
        if (dropped := seen[0] | dropped) not in seen:
            seen.append(dropped)
            if lowered := without_axes(problem, spec, axes, dropped):
                yield dropped, lowered


def idle_axes(spec: Spec, axes: list[Axes]) -> dict[str, list[int]]:
    """Of each input: those of size 1 that neither the code nor the spec holds on to."""
    rank = max(map(len, spec.shapes.values()), default=0)
    named = _named_axes(spec, axes, rank) if rank else ()
    return {i.name: _idle_axes(spec, i, named if len(i.shape) == rank else ()) for i in bind(spec).inputs}


def without_axes(problem: Problem, spec: Spec, axes: list[Axes], dropped: Dropped) -> Spec | None:
    """None unless it is valid, and computes the same."""
    lead = max(bind(spec).inputs, key=lambda item: len(item.shape))
    lowered = _with_code(spec, axes, len(lead.shape), dropped[lead.name])
    lowered = lowered and _with_inputs(problem, lowered, dropped)
    is_same = lowered and problem.is_valid(lowered) and _results(problem, lowered) == _results(problem, spec)
    return lowered if is_same else None


def _choices(idle: dict[str, list[int]], highest: list[str]) -> Iterator[dict[str, list[int]]]:
    yield idle
    for axis in sorted({axis for name in highest for axis in idle[name]}):
        yield {name: [axis] for name in highest if axis in idle[name]}
    for name, axes in idle.items():
        yield from ({name: [axis]} for axis in axes)


def _results(problem: Problem, spec: Spec) -> list[list[int]] | None:
    found = problem.experiment.measure(spec)
    return (
        [[size for size in shape if size != 1] for shape in found.outputs]
        if isinstance(found, Measure)
        else None
    )


def _idle_axes(spec: Spec, item: Input, named: Collection[int]) -> list[int]:
    def is_free(size: int | str) -> bool:
        dim = spec.get("dims", str(size), default={})
        constrained = dim.get("fixed") or "where" in spec.data or "calls" in spec.data
        return isinstance(size, int) or (bool(dim) and not constrained)

    written = spec.get("inputs", item.name, "shape")
    return [a for a, size in enumerate(item.shape) if size == 1 and a not in named and is_free(written[a])]


def _is_permutation(axes: Axes, rank: int) -> bool:
    return rank > 1 and sorted(value % rank for value in axes.values) == list(range(rank))


def _named_axes(spec: Spec, axes: list[Axes], rank: int) -> set[int]:
    """Those that the op works along, as the last one in `x.sum(-1)` and in `x[:, 1:]`."""
    named = {value % rank for each in axes if not _is_permutation(each, rank) for value in each.values}
    return named | {axis for _, axis, index in _indices(spec, rank) if ast.unparse(index) != ":"}


def _indices(spec: Spec, rank: int) -> Iterator[tuple[tuple[Key, ast.Tuple | None], int, ast.expr]]:
    """Each index of a subscript on an input, with the tuple that holds it and the axis that it is for."""
    for key in CODE_KEYS:
        for node in ast.walk(code.parse(spec.get(*key, default=""))):
            if isinstance(node, ast.Subscript) and len(spec.shapes.get(ast.unparse(node.value), ())) == rank:
                holder = node.slice if isinstance(node.slice, ast.Tuple) else None
                items = [i for i in (holder.elts if holder else [node.slice]) if ast.unparse(i) != "None"]
                gap = next((n for n, item in enumerate(items) if ast.unparse(item) == "..."), len(items))
                for n, item in enumerate(items):
                    if n != gap:
                        yield (key, holder), n if n < gap else rank - len(items) + n, item


def _with_code(spec: Spec, axes: list[Axes], rank: int, dropped: Collection[int]) -> Spec | None:
    """Every axis in the code still means the dimension that it meant."""
    edits: dict[Key, list[tuple[code.Span, str]]] = {key: [] for key in CODE_KEYS if spec.get(*key)}

    def renumbered(value: int) -> int:
        if value < 0:
            return value + sum(axis > value + rank for axis in dropped)
        return value - sum(axis < value for axis in dropped)

    for each in axes:
        if _is_permutation(each, rank):
            order = [str(renumbered(value % rank)) for value in each.values if value % rank not in dropped]
            text = ", ".join(order) + "," * (len(order) == 1)
            edits[each.key].append(((each.places[0][0], each.places[-1][1]), text))
        else:
            edits[each.key] += [
                (p, str(renumbered(v))) for p, v in zip(each.places, each.values, strict=True)
            ]
    gone: dict[tuple[Key, ast.Tuple], list[ast.expr]] = {}
    for (key, holder), axis, index in _indices(spec, rank):
        if holder and axis in dropped:
            gone.setdefault((key, holder), []).append(index)
    for (key, holder), indices in gone.items():
        left = ", ".join(ast.unparse(item) for item in holder.elts if item not in indices) or "..."
        edits[key].append((code.span(spec.get(*key), holder), left))
    texts = {key: code.splice(spec.get(*key), changes) for key, changes in edits.items()}
    try:
        for text in texts.values():
            code.parse(text)
    except SyntaxError:  # an axis stood inside a subscript, and both changed
        return None
    return spec.edit(texts)


def _with_inputs(problem: Problem, spec: Spec, dropped: Dropped) -> Spec | None:
    stored = [i.name for i in bind(spec).inputs if dropped[i.name] and i.fill in ("file", "literal")]
    if stored and not (spec := frozen(problem, spec, stored)):  # type: ignore[assignment]
        return None
    changes: dict[Key, Any] = {}
    for item in (item for item in bind(spec).inputs if dropped[item.name]):
        key, kept = ("inputs", item.name), [a for a in range(len(item.shape)) if a not in dropped[item.name]]
        changes[*key, "shape"] = [spec.get(*key, "shape", axis) for axis in kept]
        if item.sharding:
            changes[*key, "sharding"] = [part for axis, part in enumerate(item.sharding) if axis in kept]
        if item.order or not kept:
            order = [kept.index(axis) for axis in item.order or () if axis in kept]
            changes[*key, "layout"] = REMOVE if order == sorted(order) else order
        if item.fill == "file":
            changes[*key, "values", "file", "path"] = numpy_of(problem).value(
                arrays.crop,
                path=item.values["path"],
                ranges=[],
                shape=[item.shape[axis] for axis in kept],
                folder=str(problem.scratch),
            )
    return tidied(spec.edit(changes))
