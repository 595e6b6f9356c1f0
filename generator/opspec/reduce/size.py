"""The order of "smaller"."""

import ast
import re
from typing import NamedTuple

from opspec.core import code
from opspec.core.case import Case, Input
from opspec.core.dtypes import is_float

_FRAMEWORK_NAMES = {"torch", "F", "nn", "jax", "jnp", "lax", "np", "nnx", "math"}
_ONE_LAYER = re.compile(r"(?:torch\.)?nnx?\.(?!Sequential|Transformer|Module)\w+\(")
_MLIR_OP = re.compile(r'^\s*%\S.*? = "?([\w.]+)', re.MULTILINE)
_FILLS = ("normal", "integers", "uniform", "constant", "literal", "file")  # the plainest first


class Size(NamedTuple):
    """Compared field by field, so an op less outweighs any number of elements."""

    opaque: int  # modules, helpers and loops: each may hide any number of ops
    ops: int
    calls: int
    elements: int  # of the inputs and the parameters
    rank: int
    dimensions: int  # their sum
    extras: int  # arguments, results, options, layouts
    numbers: int  # the sum of those in the code
    odd_dtypes: int
    odd_values: int


def size_of(case: Case, parameters: int) -> Size:
    nodes = [node for text in (case.constructor, case.call) for node in ast.walk(code.parse(text or ""))]
    settings = [*case.options, *case.torch_options, *case.env, *filter(None, [case.grad, case.train])]
    settings += [item for item in case.inputs if item.layout != "contiguous"]
    return Size(
        *count_ops(case),
        len(case.calls),
        sum(item.size for item in case.inputs) + parameters,
        sum(len(item.shape) for item in case.inputs),
        sum(sum(item.shape) for item in case.inputs),
        len(settings) + bool(case.reference) + sum(map(_extras, nodes)) + _mlir_results(case),
        sum(node.value for node in nodes if isinstance(node, ast.Constant) and type(node.value) is int),
        sum(
            is_float(dtype) and dtype != "float32" for dtype in (case.dtype, *(i.dtype for i in case.inputs))
        ),
        sum(map(_oddness, case.inputs)),
    )


def count_ops(case: Case) -> tuple[int, int]:
    """Those that hide others, and all of them. It reads the text alone, so `n + 1` counts too."""
    if case.mlir:
        ops = _MLIR_OP.findall(case.mlir)
        return sum(op in ("call", "func.call") for op in ops), len(ops)
    text = case.call or "op()"
    unknown = {name.id for name in code.free_names(text) if not code.is_builtin(name.id)}
    unknown -= {*_FRAMEWORK_NAMES, *case.names, *["op"] * _is_one_layer(case)}
    nodes = list(ast.walk(code.parse(text)))
    repeats = (ast.For, ast.While, ast.With, ast.comprehension, ast.FunctionDef, ast.Lambda)
    opaque = sum(isinstance(node, repeats) or getattr(node, "id", None) in unknown for node in nodes)
    return opaque, sum(map(_is_op, nodes))


def _is_one_layer(case: Case) -> bool:
    return bool(_ONE_LAYER.match(case.constructor or "")) and not (case.module_path or case.weights)


def _is_op(node: ast.AST) -> bool:
    match node:
        case ast.Subscript(value=ast.Attribute(attr="shape")) | ast.UnaryOp(operand=ast.Constant()):
            return False
        case ast.Subscript(value=ast.Call(), slice=ast.Constant()):  # one of several results, as a rule
            return False
        case ast.Attribute(attr="T" | "mT" | "real" | "imag"):
            return True
    return isinstance(node, ast.Call | ast.BinOp | ast.UnaryOp | ast.Compare | ast.Subscript | ast.AugAssign)


def _extras(node: ast.AST) -> int:
    match node:
        case ast.Call(args=arguments, keywords=keywords):
            return len(arguments) + len(keywords)
        case ast.Expr(value=ast.Tuple(elts=results) | ast.List(elts=results) | ast.Dict(values=results)):
            return len(results)
    return 0


def _mlir_results(case: Case) -> int:
    returned = re.search(r"^\s*(?:func\.)?return (.*)", case.mlir or "", re.MULTILINE)
    return returned[1].count("%") if returned else 0


def _oddness(item: Input) -> int:
    if item.fill == "normal" and item.values != {"mean": 0, "std": 1}:
        return 1
    return _FILLS.index(item.fill) if item.fill in _FILLS else 0
