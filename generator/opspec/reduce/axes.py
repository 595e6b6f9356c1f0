"""The integers in a spec's code that choose an axis. Changing one makes another op, not a smaller one."""

import ast
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from opspec.backends import scripts
from opspec.core import code, imports
from opspec.core.case import bind
from opspec.core.hooks import hook
from opspec.core.spec import CODE_KEYS, REMOVE, Key, Spec
from opspec.inside import signatures
from opspec.trial.lab import Lab

_AXIS = re.compile(r"(?:start_|end_)?(?:dims?|dimensions?|axis|axes)\d?|permutation|source|destination")
Parameters = Mapping[str, list[list[str]]]  # of each function: the names of each overload


class Axes(NamedTuple):
    """One argument, such as the `(0, 2)` of `x.sum((0, 2))`."""

    key: Key
    places: list[code.Span]
    values: list[int]


def axes_of(lab: Lab, spec: Spec) -> list[Axes]:
    texts = {key: text for key in CODE_KEYS if (text := spec.get(*key))}
    calls = [
        node for text in texts.values() for node in ast.walk(code.parse(text)) if isinstance(node, ast.Call)
    ]
    imported = {name for statement in bind(spec).imports for name in imports.bound_by(statement)}
    asked = {_function(call, imported) for call in calls if any(map(_integers, call.args))}
    parameters = _parameters(lab, spec, sorted(asked)) if asked else {}
    return [
        Axes(key, [code.span(text, node) for node in nodes], [ast.literal_eval(node) for node in nodes])
        for key, text in texts.items()
        for node in ast.walk(code.parse(text))
        for nodes in _axis_arguments(node, imported, parameters)
        if nodes
    ]


def _axis_arguments(node: ast.AST, imported: set[str], parameters: Parameters) -> Iterator[list[ast.expr]]:
    if isinstance(node, ast.Subscript) and getattr(node.value, "attr", None) == "shape":
        yield _integers(node.slice)
    if not isinstance(node, ast.Call):
        return
    yield from (_integers(k.value) for k in node.keywords if _AXIS.fullmatch(k.arg or ""))
    overloads = parameters.get(_function(node, imported), [])
    for n, argument in enumerate(node.args):
        names = [names[n] for names in overloads if n < len(names) and _AXIS.fullmatch(names[n])]
        if {"dims", "axes"} & set(names) and all(n + 1 >= len(names) for names in overloads):
            yield [each for rest in node.args[n:] for each in _integers(rest)]  # as in x.permute(0, 2, 1)
            return
        if names:
            yield _integers(argument)


def _integers(node: ast.expr) -> list[ast.expr]:
    match node:
        case ast.Constant(value=value) | ast.UnaryOp(ast.USub(), ast.Constant(value=value)):
            return [node] if type(value) is int else []
        case ast.Tuple(elts=items) | ast.List(elts=items):
            return [found for item in items for found in _integers(item)]
    return []


def _function(call: ast.Call, imported: set[str]) -> str:
    """`torch.cummax`, or `.cummax` for a method."""
    name = ast.unparse(call.func)
    if re.fullmatch(r"[\w.]+", name) and name.partition(".")[0] in imported:
        return name
    return f".{getattr(call.func, 'attr', '')}"


def _parameters(lab: Lab, spec: Spec, functions: list[str]) -> Parameters:
    small = spec.trivial(1).edit({("imports",): list(bind(spec).imports), ("grad",): REMOVE})
    script = scripts.reference_only(bind(small), abstract=True)
    return scripts.query(lab, script, hook(signatures.parameter_names, functions=functions)).value or {}
