"""Reads `op.call` as a program, with one step for each expression that gives a tensor.

Which expressions do is known only by running the code. So `instrumented` gives the same code with
a call of `inside.probe.seen` around each candidate, and `read` takes what those calls saw.
Python that cannot be taken apart, such as a loop, is one step.
"""

import ast
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any

from opspec.core.code import new_tree
from opspec.core.origin import Origin
from opspec.core.program import Program, Step, Tensor

# What was seen at each place: a tensor, or None for something that holds tensors, as a tuple does.
Seen = Mapping[str, Tensor | None]

_OPERATIONS = (ast.Call, ast.BinOp, ast.UnaryOp, ast.Compare, ast.Subscript, ast.Attribute)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
# Their parts run later, repeatedly or not at all, so none can be moved out to a line of its own.
_CLOSED = (ast.Lambda, ast.IfExp, ast.BoolOp, ast.JoinedStr, ast.NamedExpr, *_COMPREHENSIONS)


def instrumented(code: str, inputs: Collection[str]) -> str:
    def watched(place: str, node: ast.expr) -> ast.expr:
        return ast.Call(ast.Name("_seen"), [ast.Constant(place), node], [])

    lines = ["from opspec_inside.probe import seen as _seen", *(f"_seen({n!r}, {n})" for n in inputs)]
    body = new_tree(code).body
    variables = {*inputs, *(name for statement in body for name in _assigned(statement))}
    for statement in body:
        if _is_simple(statement):
            _replace_parts(statement, variables, lambda node, place: watched(place, node))
        lines.append(ast.unparse(statement))
        for name in _assigned(statement):  # a branch that was not taken leaves its names unbound
            lines.append(f"_seen({_place_of_name(statement, name)!r}, locals().get({name!r}))")
    return "\n".join(lines)


def read(code: str, inputs: Collection[str], seen: Seen, origin: Origin) -> Program:
    """`origin` is that of the statements that name none in a comment."""
    reader, lines = _Reader(inputs, seen), code.splitlines()
    *body, last = new_tree(code).body
    for statement in (*body, last):
        own = Origin.of_line(lines[(statement.end_lineno or 1) - 1])
        reader.origin = own if any(own) else origin
        if statement is not last:
            reader.add(statement)
    assert isinstance(last, ast.Expr | ast.Return)
    results = reader.add_results(last)
    return Program(tuple(reader.steps), tuple(dict.fromkeys(results)), reader.tensors)


class _Reader:
    def __init__(self, inputs: Collection[str], seen: Seen) -> None:
        self.steps: list[Step] = []
        self.tensors = {name: tensor for name in inputs if (tensor := seen.get(name))}
        self.origin = Origin()
        self._seen = seen
        # A variable can be assigned again, a value cannot: the second `s` is the value `s#2`.
        self._value_of = {name: name for name in inputs}
        self._versions: Counter[str] = Counter()

    def add(self, statement: ast.stmt) -> None:
        names = _assigned(statement)
        places = [_place_of_name(statement, name) for name in names]
        if not _is_simple(statement):
            self._add_whole(statement, names, places)
            return
        assert isinstance(statement, ast.Assign | ast.Expr)
        _replace_parts(statement, self._value_of, self._move_out)
        value = statement.value
        if isinstance(statement, ast.Expr):
            if not isinstance(value, ast.Name):  # it is there for its effect
                self._append(_op_of(value), *self._template(value), [])
        elif (
            isinstance(statement.targets[0], ast.Name) and isinstance(value, ast.Name) and self._knows(value)
        ):
            self._value_of[names[0]] = self._value_of[value.id]
        else:
            targets = ", ".join(f"_write{n}_" for n in range(len(names)))
            targets += "," * (len(names) == 1 and not isinstance(statement.targets[0], ast.Name))
            text, reads = self._template(value)
            op = _op_of(value) if any(place in self._seen for place in places) else ""
            self._append(op, f"{targets} = {text}", reads, zip(names, places, strict=True))

    def add_results(self, statement: ast.Expr | ast.Return) -> list[str]:
        _replace_parts(statement, self._value_of, self._move_out)
        value = statement.value or ast.Constant(None)
        parts = value.values if isinstance(value, ast.Dict) else [value]
        parts = value.elts if isinstance(value, ast.Tuple | ast.List) else parts
        parts = [part.value if isinstance(part, ast.Starred) else part for part in parts]
        named = [part if self._knows(part) else self._own_step(part, "") for part in parts]
        return [self._value_of[part.id] for part in named if isinstance(part, ast.Name)]

    def _knows(self, node: ast.expr) -> bool:
        return isinstance(node, ast.Name) and node.id in self._value_of

    def _move_out(self, node: ast.expr, place: str) -> ast.expr:
        return self._own_step(node, place) if self._seen.get(place) else node

    def _own_step(self, node: ast.expr, place: str) -> ast.Name:
        text, reads = self._template(node)
        name = f"_{len(self.steps)}"
        self._append(_op_of(node), f"_write0_ = {text}", reads, [(name, place)])
        return ast.Name(name, ast.Load())

    def _add_whole(self, statement: ast.stmt, names: list[str], places: list[str]) -> None:
        """The statement keeps the names that it assigns, so values are copied into and out of those."""
        text, reads = self._template(statement, keeping=names)
        before = [name for name in names if name in self._value_of]
        lines = [f"{name} = _read{len(reads) + n}_" for n, name in enumerate(before)]
        lines += [text, *(f"_write{n}_ = {name}" for n, name in enumerate(names))]
        reads += [self._value_of[name] for name in before]
        defines = isinstance(statement, ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom)
        op = "" if defines else type(statement).__name__
        self._append(op, "\n".join(lines), reads, zip(names, places, strict=True))

    def _append(self, op: str, code: str, reads: list[str], assigned: Iterable[tuple[str, str]]) -> None:
        """`assigned` has each variable that the step sets, with the place where its value was seen."""
        writes = []
        for name, place in assigned:
            self._versions[name] += 1
            value = self._value_of[name] = f"{name}#{self._versions[name]}"
            writes.append(value)
            if tensor := self._seen.get(place):
                self.tensors[value] = tensor
        self.steps.append(Step(op, code, tuple(reads), tuple(writes), self.origin))

    def _template(self, node: ast.AST, keeping: Collection[str] = ()) -> tuple[str, list[str]]:
        """The node's text with `_read0_`, `_read1_` for the values that it reads; and those values."""
        reads: dict[str, str] = {}
        for name in list(_outer_names(node, frozenset(keeping))):
            if self._knows(name):
                name.id = reads.setdefault(self._value_of[name.id], f"_read{len(reads)}_")
        return ast.unparse(node), list(reads)


def _is_simple(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr() | ast.Return() | ast.Assign(targets=[ast.Name()]):
            return True
        case ast.Assign(targets=[ast.Tuple(elts=targets)]):
            return all(isinstance(target, ast.Name) for target in targets)
    return False


def _replace_parts(
    node: ast.AST, variables: Collection[str], replace: Callable[[ast.expr, str], ast.expr]
) -> None:
    """Calls `replace` on each expression that could be a step, in the order in which Python runs them."""

    def visit(part: Any, is_called: bool) -> Any:
        if not isinstance(part, ast.AST) or _is_dotted_import(part, variables):
            return part
        if not isinstance(part, _CLOSED):
            _replace_parts(part, variables, replace)
        if is_called or not isinstance(part, (*_OPERATIONS, ast.IfExp)):
            return part
        return replace(part, f"{part.lineno}:{part.col_offset}-{part.end_lineno}:{part.end_col_offset}")

    for field, value in ast.iter_fields(node):
        if isinstance(value, list):
            setattr(node, field, [visit(item, False) for item in value])
        else:
            setattr(node, field, visit(value, is_called=field == "func"))


def _is_dotted_import(node: ast.AST, variables: Collection[str]) -> bool:
    """Such as `torch.float32`. Imports are inferred from these, so they must stay as they are."""
    while isinstance(node, ast.Attribute):
        node = node.value
    return isinstance(node, ast.Name) and node.id not in variables


def _place_of_name(statement: ast.stmt, name: str) -> str:
    return f"{statement.lineno}:{statement.col_offset} {name}"


def _assigned(node: ast.AST) -> list[str]:
    """The variables that a statement assigns, or changes as `x[0] = 1` does."""
    match node:
        case ast.Name(id=name, ctx=ast.Store()) | ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return [name]
        case ast.Subscript(value=ast.Name(id=name), ctx=ast.Store()):
            return [name]
        case ast.alias():
            return [node.asname or node.name.partition(".")[0]]
        case ast.Assign(targets=[ast.Tuple(elts=targets)]) if _is_simple(node):
            return [name for target in targets for name in _assigned(target)]  # `_, _, h` has `_` twice
        case ast.Lambda() | ast.comprehension():
            return []
    return list(dict.fromkeys(name for child in ast.iter_child_nodes(node) for name in _assigned(child)))


def _outer_names(node: ast.AST, hidden: frozenset[str]) -> Iterator[ast.Name]:
    """The names that it reads from outside. In `(lambda x: x)(x)` that is only the last."""
    if isinstance(node, ast.Name) and node.id not in hidden:
        yield node
    inner = hidden
    if isinstance(node, ast.Lambda | ast.FunctionDef):
        inner |= {argument.arg for argument in ast.walk(node.args) if isinstance(argument, ast.arg)}
    if isinstance(node, ast.FunctionDef):
        inner |= {name for statement in node.body for name in _assigned(statement)}
    if isinstance(node, _COMPREHENSIONS):
        inner |= {name for loop in node.generators for name in _assigned(loop.target)}
    for child in ast.iter_child_nodes(node):
        yield from _outer_names(child, inner)


def _op_of(node: ast.expr) -> str:
    """`torch.cummax` for `torch.cummax(x, 0).values`, `.sum` for `x.sum()`, `Add` for `x + 1`."""
    match node:
        case ast.Call(func=ast.Attribute(value=owner, attr=name)) if "_read" in ast.unparse(owner):
            return f".{name}"
        case ast.Call(func=function):
            return _op_of(function) if isinstance(function, ast.Call) else ast.unparse(function)
        case ast.Attribute(value=ast.Call() as inner) | ast.Subscript(value=ast.Call() as inner):
            return _op_of(inner)
        case ast.BinOp(op=operator) | ast.UnaryOp(op=operator):
            return type(operator).__name__
    return type(node).__name__
