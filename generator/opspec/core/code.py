"""The Python in a spec, read and edited as text and never run."""

import ast
import builtins
import contextlib
import gc
import operator
import re
import threading
import warnings
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import Any

Span = tuple[int, int]

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod, ast.USub: operator.neg, ast.Not: operator.not_,
    ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Lt: operator.lt, ast.LtE: operator.le,
    ast.Gt: operator.gt, ast.GtE: operator.ge, ast.And: all, ast.Or: any,
}  # fmt: skip


_PARSING = threading.Lock()


def new_tree(code: str) -> ast.Module:
    """In early Python 3.11, a garbage collection may let another thread parse, which breaks this parse."""
    with _PARSING, warnings.catch_warnings(action="ignore"), contextlib.ExitStack() as afterwards:
        if gc.isenabled():
            gc.disable()
            afterwards.callback(gc.enable)
        return ast.parse(code)


@lru_cache(maxsize=256)
def parse(code: str) -> ast.Module:
    """Shared between callers, so the tree must not be changed."""
    return new_tree(code)


def span(code: str, node: ast.expr | ast.stmt | ast.keyword) -> Span:
    """Offsets into the UTF-8 bytes, as ast counts them."""
    lines = code.encode().splitlines(keepends=True)
    start = sum(map(len, lines[: node.lineno - 1])) + node.col_offset
    return start, sum(map(len, lines[: (node.end_lineno or 1) - 1])) + (node.end_col_offset or 0)


def splice(code: str, edits: Iterable[tuple[Span, str]]) -> str:
    data = code.encode()
    for (start, end), text in sorted(edits, reverse=True):
        data = data[:start] + text.encode() + data[end:]
    return data.decode()


def attribute_roots(code: str) -> list[ast.Name]:
    """The names that stand before a dot: `F` in `F.relu(x)`."""
    values = (node.value for node in ast.walk(parse(code)) if isinstance(node, ast.Attribute))
    return [value for value in values if isinstance(value, ast.Name)]


@lru_cache(maxsize=256)
def free_names(code: str) -> tuple[ast.Name, ...]:
    """The names that the code uses and does not define."""
    nodes = list(ast.walk(parse(code)))
    defined = set()
    for node in nodes:
        match node:
            case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name):
                defined.add(name)
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                defined.add(name)
            case ast.alias():
                defined.add(node.asname or node.name.partition(".")[0])
    return tuple(node for node in nodes if isinstance(node, ast.Name) and node.id not in defined)


def is_builtin(name: str) -> bool:
    return hasattr(builtins, name)


def substitute(code: str, dims: Mapping[str, int]) -> str:
    if not dims:
        return code
    roots = attribute_roots(code)  # a dim named F is not the F of F.relu
    names = [name for name in free_names(code) if name.id in dims and name not in roots]
    return splice(code, [(span(code, name), str(dims[name.id])) for name in names])


def evaluate(expression: int | str, dims: Mapping[str, int]) -> Any:
    """Arithmetic and comparisons over dims. Raises KeyError for an unknown name, else ValueError."""

    def value(node: ast.AST) -> Any:
        match node:
            case ast.Module(body=[ast.Expr(value=inner)]):
                return value(inner)
            case ast.Constant(value=int(number)):
                return number
            case ast.Name(id=name):
                return dims[name]
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](value(left), value(right))
            case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](value(operand))
            case ast.BoolOp(op, values):
                return _OPERATORS[type(op)](map(value, values))
            case ast.Compare(left, ops, rights) if all(type(op) in _OPERATORS for op in ops):
                sides = [value(side) for side in (left, *rights)]
                return all(_OPERATORS[type(op)](*sides[n : n + 2]) for n, op in enumerate(ops))
        raise ValueError("only whole numbers, dims, + - * // % and comparisons are allowed")

    try:
        return expression if isinstance(expression, int) else value(parse(expression.strip()))
    except (SyntaxError, ZeroDivisionError, RecursionError, MemoryError) as error:
        raise ValueError(getattr(error, "msg", str(error))) from None


def import_statement(entry: str) -> str:
    return entry.strip() if re.match(r"\s*(import|from)\s", entry) else f"import {entry.strip()}"
