"""The numbers of a spec that a search may change: dims, sizes and integers in its code."""

import ast
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from opspec.core import code
from opspec.core.case import bind
from opspec.core.spec import CODE_KEYS, Key, Spec
from opspec.reduce.axes import Axes
from opspec.reduce.numbers.space import Number

# Integers in these places choose an axis or a seed. Changing one makes another op, not a smaller one.
_AXIS_WORDS = ("dim", "axis", "axes", "transpose", "permute", "squeeze", "flatten", "seed", "rngs", "key")
_LARGEST_AXIS = 4


@dataclass
class _Sites:
    """Where one number stands."""

    number: Number
    keys: list[Key] = field(default_factory=list)
    spans: list[tuple[Key, code.Span]] = field(default_factory=list)


class Template:
    """A spec seen as a list of numbers."""

    def __init__(self, spec: Spec, axes: Sequence[Axes] = ()) -> None:
        self.spec, self._case = spec, bind(spec)
        self._axes = {(each.key, place) for each in axes for place in each.places}
        self._sites = [*self._named(), *self._sizes(), *self._literals()]
        self._tie_bounds()
        self.numbers = [sites.number for sites in self._sites]

    def fill(self, values: Sequence[int]) -> Spec:
        changes: dict[Key, Any] = {}
        edits: dict[Key, list[tuple[code.Span, str]]] = {}
        for sites, value in zip(self._sites, values, strict=True):
            if value != sites.number.start:
                changes |= dict.fromkeys(sites.keys, value)
                for key, span in sites.spans:
                    edits.setdefault(key, []).append((span, str(value)))
        spec = self.spec.edit(
            changes | {key: code.splice(self.spec.get(*key), e) for key, e in edits.items()}
        )
        literals = (item for item in self._case.inputs if item.fill == "literal")
        return spec.edit(
            {
                ("inputs", i.name, "values", "literal"): _sliced(i.values, spec.shapes[i.name])
                for i in literals
            }
        )

    def allows(self, spec: Spec) -> bool:
        """What the spec itself demands of a case; the framework has not been asked yet."""
        try:
            case, dims = bind(spec), spec.dims
            if not all(code.evaluate(condition, dims) for condition in spec.data.get("where", ())):
                return False
        except ValueError:
            return False
        for item, first in zip(case.inputs, self._case.inputs, strict=True):
            for size, was, pieces in zip(item.shape, first.shape, case.pieces(item), strict=True):
                stored = item.fill in ("file", "literal")
                if (
                    type(size) is not int
                    or size < 0
                    or (stored and size > was)
                    or size % pieces > was % pieces == 0
                ):
                    return False
        return all(
            item.values["low"] < item.values["high"] for item in case.inputs if item.fill == "integers"
        )

    def _named(self) -> Iterator[_Sites]:
        shapes = [str(dim) for entry in self.spec.data.get("inputs", {}).values() for dim in entry["shape"]]
        in_shapes = {name.id for dim in shapes for name in code.free_names(dim.strip())}
        for name, dim in self.spec.data.get("dims", {}).items():
            if not dim.get("fixed"):
                value, step = dim["value"], dim.get("multiple_of", 1)
                low = -(-dim.get("min", min(value, 1)) // step) * step
                number = Number(name, value, low, dim.get("max"), step, name in in_shapes, "min" not in dim)
                yield _Sites(number, [("dims", name, "value")])

    def _sizes(self) -> Iterator[_Sites]:
        for item in self._case.inputs:
            for axis, size in enumerate(self.spec.get("inputs", item.name, "shape")):
                if isinstance(size, int):
                    step = math.gcd(size, self._case.pieces(item)[axis])
                    number = Number(
                        f"{item.name}.shape[{axis}]", size, min(size, step), None, step, True, True
                    )
                    yield _Sites(number, [("inputs", item.name, "shape", axis)])

    def _literals(self) -> Iterator[_Sites]:
        found: dict[object, _Sites] = {}
        for key in CODE_KEYS:
            # The numbers of a whole model decide which submodules exist, and saved weights fix their shapes.
            frozen = self._case.module_path or self._case.weights or self._case.loads_weights
            if (text := self.spec.get(*key)) is None or (key[-1] == "constructor" and frozen):
                continue
            for node, value, name in _integers(code.parse(text), ""):
                if (key, code.span(text, node)) in self._axes:
                    continue
                # A reference must follow the op, so there equal numbers are one.
                identity = value if self._case.reference else node
                number = Number(name or f"the {value} in {key[-1]}", value, 1, None, 1, False, False)
                found.setdefault(identity, _Sites(number)).spans.append((key, code.span(text, node)))
        yield from found.values()

    def _tie_bounds(self) -> None:
        """No check on shapes sees that the bound of some indices is the size of what they index."""
        for item in self._case.inputs:
            key = ("inputs", item.name, "values", "integers", "high")
            bound = self.spec.get(*key)
            others = [
                s for s in self._sites if s.number.start == bound and ("inputs", item.name) not in _heads(s)
            ]
            if others:
                sites = min(others, key=lambda sites: sites.number.is_size)
                sites.keys.append(key)
                sites.number = replace(sites.number, may_be_empty=False)


def _heads(sites: _Sites) -> list[Key]:
    return [key[:2] for key in sites.keys]


def _integers(node: ast.AST, name: str) -> Iterator[tuple[ast.expr, int, str]]:
    match node:
        case ast.Constant(value=int(value)) if value > 1:
            yield node, value, name
        case ast.UnaryOp(ast.USub(), ast.Constant(value=int(value))) if value <= _LARGEST_AXIS:
            return
        case ast.Subscript(value=inner, slice=ast.Constant()):
            yield from _integers(inner, name)
        case ast.keyword(arg=str(word), value=inner):
            yield from _unless_axes(word, _integers(inner, word))
        case ast.Call(func=function, args=arguments, keywords=keywords):
            yield from _integers(function, name)
            word = function.attr if isinstance(function, ast.Attribute) else ""
            for argument in arguments:
                yield from _unless_axes(word, _integers(argument, ""))
            for keyword in keywords:
                yield from _integers(keyword, "")
        case ast.JoinedStr():
            return
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _integers(child, name)


def _unless_axes(
    word: str, found: Iterator[tuple[ast.expr, int, str]]
) -> Iterator[tuple[ast.expr, int, str]]:
    word = word.lower()
    seeds = word in ("seed", "rngs", "key", "prngkey", "manual_seed")
    axes = word.endswith(_AXIS_WORDS) or word in ("dims", "dim0", "dim1", "dim2", "dimension_numbers")
    axes &= not word.startswith(("conv", "embed", "head", "hidden"))
    return (item for item in found if not (seeds or (axes and item[1] <= _LARGEST_AXIS)))


def _sliced(data: Any, shape: Sequence[int]) -> Any:
    return [_sliced(row, shape[1:]) for row in data[: shape[0]]] if shape else data
