"""torch's calls as its errors print them: Python, but for the tensors in it."""

import ast
import re
from collections.abc import Callable, Iterator, Sequence

from opspec.backends.log_cues import LoggedInput, LoggedOp, Sizes, input_name
from opspec.core import code
from opspec.core.dtypes import parse_dtype
from opspec.core.source import literal
from opspec.core.spec import MISSING

# From a tensor as it is printed, to the input and to what follows the input's name in the call.
TensorReader = Callable[[str], tuple[LoggedInput, str]]

WORD = re.compile(r"[A-Za-z_,>.\- ]{1,24}")  # such as "bilinear" or "ij,jk->ik"
_NAMED_VALUES = {"inf": 'float("inf")', "nan": 'float("nan")', "Ellipsis": "..."}
_FORMATS = ("strided", "contiguous_format", "preserve_format", "channels_last", "channels_last_3d")
OPERATORS = {
    "add": "+", "sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%", "pow": "**",
    "matmul": "@", "and_": "&", "or_": "|", "xor": "^", "lshift": "<<", "rshift": ">>",
    "eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">=",
}  # fmt: skip
_TAKES_INDICES = re.compile(r"index|gather|scatter|embedding|take|\[")


class Unreadable(Exception):
    """It is not printed in a form that is known to be only data."""


def closing(text: str, start: int) -> int:
    """The place just past the bracket that closes the first one from `start` on."""
    depth = 0
    for bracket in re.compile(r"[(\[{]|[)\]}]").finditer(text, start):
        depth += 1 if bracket[0] in "([{" else -1
        if not depth:
            return bracket.end()
    raise Unreadable


def fields(text: str) -> Iterator[str]:
    """What stands between the outer commas of `Name(a, b(c, d))` or `[a, b]`."""
    start = place = next((mark.end() for mark in re.finditer(r"[(\[]", text)), len(text))
    while mark := re.compile(r"[(\[{,)\]}]").search(text, place):
        if mark[0] in "([{":
            place = closing(text, mark.start())
            continue
        if field := text[start : mark.start()].strip():
            yield field
        if mark[0] != ",":
            return
        start = place = mark.end()


def sizes_of(text: str) -> Sizes:
    """A symbolic size, as in `[2, s0 - 1]`, is MISSING."""
    return [int(size) if re.fullmatch(r"[0-9]{1,12}", size) else MISSING for size in fields(text)]


class Call:
    """Rebuilds printed arguments as code. Each tensor among them becomes an input."""

    def __init__(self, tensor_start: str, read_tensor: TensorReader, bare_words: bool = False) -> None:
        """`bare_words` is for a form that prints strings without their quotes."""
        self._tensor_start, self._read_tensor = re.compile(tensor_start), read_tensor
        self._bare_words = bare_words
        self._tensors: list[tuple[LoggedInput, str]] = []

    def parse(self, printed: str) -> ast.expr:
        while start := self._tensor_start.search(printed):
            end = closing(printed, start.start()) if start[0].endswith("(") else start.end()
            self._tensors.append(self._read_tensor(printed[start.start() : end]))
            printed = f"{printed[: start.start()]}tensor_{len(self._tensors) - 1}_{printed[end:]}"
        try:
            match code.parse(f"({printed.strip()})").body:
                case [ast.Expr(value=value)]:
                    return value
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            pass
        raise Unreadable

    def value(self, node: ast.expr) -> str:
        match node:
            case ast.Name(id=name) if tensor := re.fullmatch(r"tensor_([0-9]+)_", name):
                if (place := int(tensor[1])) < len(self._tensors):
                    return input_name(place) + self._tensors[place][1]
            case ast.Constant(value=int() | float() | complex() | None as constant):
                return literal(constant)
            case ast.Constant(value=str(word)) if WORD.fullmatch(word):
                return literal(word)
            case ast.Name(id=name) if name in _NAMED_VALUES:
                return _NAMED_VALUES[name]
            case ast.Name(id="cpu" | "cuda") | ast.Call(func=ast.Name(id="device")):
                return "x.device"
            case ast.Name(id=name) if self._bare_words and WORD.fullmatch(name):
                return literal(name)
            case ast.UnaryOp(ast.USub(), operand):
                return f"-{self.value(operand)}"
            case ast.Attribute(ast.Name(id="torch"), name) if name in _FORMATS or parse_dtype(name):
                return f"torch.{name}"
            case ast.List(elts=items):
                return f"[{', '.join(map(self.value, items))}]"
            case ast.Tuple(elts=items):
                return f"({', '.join(map(self.value, items))}{',' * (len(items) == 1)})"
            case ast.Call(func=ast.Name(id="slice"), args=items):
                return f"slice({', '.join(map(self.value, items))})"
            case ast.Call(func=ast.Attribute(ast.Name(id="torch"), "Size"), args=[sizes]):
                return self.value(sizes)
        raise Unreadable

    def op(self, function: str, arguments: Sequence[ast.expr], keywords: ast.expr | None) -> LoggedOp:
        """`function` is a known one; or `.name` for a method, or an operator's sign, or `[]`."""
        if not self._tensors or not isinstance(keywords, ast.Dict | None):
            raise Unreadable
        inputs = [tensor for tensor, _ in self._tensors]
        try:
            text = _call(function, [*map(self.value, arguments), *self._keywords(keywords)])
        except Unreadable:
            return LoggedOp(MISSING, inputs, "torch", missing=[f"the arguments of {function.lstrip('.')}"])
        if _TAKES_INDICES.search(function):
            inputs = _with_indices_in_range(inputs)
        return LoggedOp(text, inputs, "torch")

    def _keywords(self, keywords: ast.Dict | None) -> Iterator[str]:
        for key, value in zip(keywords.keys, keywords.values, strict=True) if keywords else ():
            name = key.id if isinstance(key, ast.Name) else getattr(key, "value", None)
            if not (isinstance(name, str) and re.fullmatch(r"[a-z][a-z0-9_]{0,40}", name)):
                raise Unreadable
            yield f"{name}={self.value(value)}"


def _call(function: str, arguments: list[str]) -> str:
    if function in ("[]", *OPERATORS.values()) and len(arguments) != 2:
        raise Unreadable
    if function == "[]":
        return f"{arguments[0]}[{arguments[1]}]"
    if function in OPERATORS.values():
        return f" {function} ".join(arguments)
    if function.startswith("."):
        return f"{arguments[0]}{function}({', '.join(arguments[1:])})"
    return f"{function}({', '.join(arguments)})"


def _with_indices_in_range(inputs: list[LoggedInput]) -> list[LoggedInput]:
    """A log has no values. Indices below the indexed tensor's smallest size fit any of its dimensions."""
    high = min((size for size in inputs[0].shape if isinstance(size, int) and size), default=1)
    values = {"values": {"integers": {"high": high}}}
    return [
        item._replace(more={**item.more, **values}) if place and item.dtype in ("int32", "int64") else item
        for place, item in enumerate(inputs)
    ]
