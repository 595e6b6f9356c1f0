"""The op in a traceback's source lines, rebuilt from known names and plain values alone."""

import ast
import contextlib
import re
from collections.abc import Iterator, Mapping
from typing import Any

from opspec.backends.frameworks.op_names import function_named, is_method
from opspec.backends.frameworks.printed_calls import WORD
from opspec.backends.log_cues import LoggedInput, LoggedOp, input_name
from opspec.core import code
from opspec.core.dtypes import parse_dtype
from opspec.core.source import literal
from opspec.core.spec import MISSING

_FIELDS = ("values", "indices", "T", "mT", "real", "imag")
_SIGNS: dict[type, str] = {
    ast.MatMult: "@",
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.Pow: "**",
}
_COMPILERS = ("torch.compile", "jax.jit", "jit")
_MAKES_TENSOR = re.compile(r"(?:torch|jnp|np)\.(?:random\.)?(?:randn?|ones|zeros|empty)")
# What stands before a dot in these is no tensor, whatever the name after it.
_NO_TENSOR = re.compile(
    r"(?:self|cls|os|re|np|numpy|math|torch|F|nn|jax|jnp|lax|sys|pytest)\b(?!\.\w)|(?:os|np|torch|jax|jnp)\."
)
_TENSOR_KEYWORDS = re.compile(
    r"input|other|weight|bias|\w*mask|index|indices|src|source|query|key|value|running_\w+"
)
_MOST_INPUTS = 6


class _Unsafe(Exception):
    pass


def assignments(lines: list[str]) -> dict[str, Any]:
    """The arguments that pytest prints above a test: `shape = (2, 900), k = 25, dtype = torch.float32`."""
    found: dict[str, Any] = {}
    for line in lines:
        if len(line) < 400 and re.match(r"\w+ += ", line):
            for name, value in re.findall(
                r"(\w+) += (\([-\d, ]*\)|\[[-\d, ]*\]|-?\d+\b|(?:torch|jnp)\.\w+)", line
            ):
                found[name] = [int(n) for n in re.findall(r"-?\d+", value)] if value[0] in "([" else value
    return {name: int(v) if re.fullmatch(r"-?\d{1,12}", str(v)) else v for name, v in found.items()}


def find_call(lines: list[str]) -> LoggedOp | None:
    """The innermost op in the user's own frames."""
    values = assignments(lines)
    for line in reversed(list(_source_lines(lines))):
        try:
            tree = code.parse(re.sub(r"^(?:return |with .*?: )", "", line))
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            continue
        for node in filter(_is_op, ast.walk(tree)):
            with contextlib.suppress(_Unsafe):
                return _Rebuilder(values).op(node)
    return None


def _source_lines(lines: list[str]) -> Iterator[str]:
    for above, line in zip(["", *lines], lines, strict=False):
        is_users = not re.search(r"-packages/|/lib/python|/torchinductor_", above)
        in_frame = re.match(r'\s+File "|\S+\.py:\d+: in ', above) and is_users
        if len(line) < 500 and (in_frame or line.startswith(">  ")):
            yield line.lstrip("> ").strip()


def _function(called: ast.expr) -> str | None:
    """The known function that is called, also if it is as `torch.compile(torch.cumsum)`."""
    match called:
        case ast.Call(func=compiler, args=[inner]) if ast.unparse(compiler) in _COMPILERS:
            return _function(inner)
    return function_named(ast.unparse(called))


def _is_op(node: ast.AST) -> bool:
    match node:
        case ast.Call(func=called) if _function(called):
            return True
        case ast.Call(func=ast.Attribute(value=owner, attr=name)):
            return is_method(name) and (_is_op(owner) or not _NO_TENSOR.match(ast.unparse(owner)))
        case ast.Attribute(value=inner, attr=name) if name in _FIELDS:
            return _is_op(inner)
        case ast.Subscript(slice=ast.Slice() | ast.Tuple()) | ast.BinOp(op=ast.MatMult()):
            return True
        case ast.Subscript(value=inner):
            return _is_op(inner)
    return False


class _Rebuilder:
    def __init__(self, values: Mapping[str, Any]) -> None:
        self._values = values
        self._inputs: dict[str, LoggedInput] = {}  # by their text in the source

    def op(self, node: ast.AST) -> LoggedOp:
        text, inputs = self._code(node), list(self._inputs.values())
        if not inputs:
            raise _Unsafe
        shapes = [
            value for name, value in self._values.items() if "shape" in name and isinstance(value, list)
        ]
        if len(shapes) == len(inputs):
            inputs = [item._replace(shape=shape) for item, shape in zip(inputs, shapes, strict=True)]
        dtype = next(
            filter(None, (parse_dtype(v) for v in self._values.values() if isinstance(v, str))), None
        )
        named = re.search(r"\b(?:(torch|F)|jnp|lax|jax)\.", text)
        framework = named and ("torch" if named[1] else "jax")
        return LoggedOp(text, [item._replace(dtype=item.dtype or dtype) for item in inputs], framework)

    def _code(self, node: ast.AST | None, tensor: bool = False) -> str:
        """`tensor` says that the node is one, whatever pytest printed under its name."""
        match node:
            case None:
                return ""
            case ast.Constant(value=str(word)) if WORD.fullmatch(word):
                return f'"{word}"'
            case ast.Constant(value=int() | float() | None as value):
                return literal(value)
            case ast.Constant(value=value) if value is ...:
                return "..."
            case ast.UnaryOp(ast.USub(), operand):
                return f"-{self._code(operand)}"
            case ast.Name(id=name) if isinstance(self._values.get(name), int | list) and not tensor:
                return repr(self._values[name])
            case ast.Attribute(ast.Name(id="torch" | "jnp" as module), name) if parse_dtype(name):
                return f"{module}.{name}"
            case ast.Tuple(elts=items) | ast.List(elts=items):
                return f"({', '.join(map(self._code, items))}{',' * (len(items) == 1)})"
            case ast.Slice(lower, upper, step):
                return f"{self._code(lower)}:{self._code(upper)}" + (f":{self._code(step)}" if step else "")
            case ast.Subscript(value=value, slice=index) if _is_op(node):
                items = index.elts if isinstance(index, ast.Tuple) else [index]
                return f"{self._operand(value)}[{', '.join(map(self._code, items))}]"
            case ast.BinOp(left, sign, right) if type(sign) in _SIGNS:
                tensor = isinstance(sign, ast.MatMult)
                return f"{self._operand(left, tensor)} {_SIGNS[type(sign)]} {self._operand(right, tensor)}"
            case ast.Attribute(value=value, attr=name) if name in _FIELDS:
                return f"{self._operand(value)}.{name}"
            case ast.Call(func=ast.Attribute(value=owner, attr="contiguous"), args=[], keywords=[]):
                return f"{self._operand(owner)}.contiguous()"
            case ast.Call() if _is_op(node):
                return self._call(node)
            case ast.Name() | ast.Attribute() | ast.Call() | ast.Subscript() if (
                len(self._inputs) < _MOST_INPUTS
            ):
                self._inputs.setdefault(text := ast.unparse(node), _made_by(node))  # whatever it was
                return input_name(list(self._inputs).index(text))
        raise _Unsafe

    def _operand(self, node: ast.expr, tensor: bool = True) -> str:
        text = self._code(node, tensor)
        return f"({text})" if isinstance(node, ast.BinOp | ast.UnaryOp) else text

    def _call(self, node: ast.Call) -> str:
        function = _function(node.func)
        if not function and isinstance(node.func, ast.Attribute):
            function = f"{self._operand(node.func.value)}.{node.func.attr}"
        arguments = [self._code(argument, not self._inputs) for argument in node.args]
        for keyword in node.keywords:
            inputs, value = len(self._inputs), self._code(keyword.value)
            is_unknown_setting = len(self._inputs) > inputs and not _TENSOR_KEYWORDS.fullmatch(
                keyword.arg or ""
            )
            if not (keyword.arg and keyword.arg.isascii()) or is_unknown_setting:
                raise _Unsafe
            arguments.append(f"{keyword.arg}={value}")
        return f"{function}({', '.join(arguments)})"


def _made_by(node: ast.expr) -> LoggedInput:
    """A tensor that is made on the spot, as by `torch.randn(4, 3)`, shows its shape."""
    if not (isinstance(node, ast.Call) and _MAKES_TENSOR.fullmatch(ast.unparse(node.func)) and node.args):
        return LoggedInput()
    sizes = getattr(node.args[0], "elts", node.args)
    shape = [int(text) if (text := ast.unparse(size)).isdecimal() else MISSING for size in sizes]
    dtypes = (
        parse_dtype(ast.unparse(part)) for part in (*node.args, *(keyword.value for keyword in node.keywords))
    )
    return LoggedInput(MISSING if shape == [MISSING] else shape, next(filter(None, dtypes), "float32"))
