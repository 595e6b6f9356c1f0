"""The op in a traceback's source lines, rebuilt from known names and plain values alone."""

import ast
import re
from collections.abc import Iterator, Mapping
from typing import Any

_ROOTS = re.compile(r"(?:torch|F|jnp|lax|jax)(?:\.(?:nn|functional|numpy|lax|fft|linalg|special|image))*")
_OPS = re.compile(
    r"(?:adaptive_)?(?:avg|max|lp)_pool[123]d|conv(?:_transpose)?(?:[123]d)?|(?:layer|group|batch|instance|rms)_norm"
    r"|(?:arg)?(?:sort|max|min)|a(?:max|min)|cum(?:sum|prod|max|min)|log(?:_softmax|sumexp|cumsumexp|1p)?|i?r?fft[2n]?"
    r"|(?:index|masked)_(?:select|fill|add|put)|scatter(?:_add|_reduce)?|(?:dynamic_)?(?:update_)?slice|top_?k"
    r"|interpolate|resize|grid_sample|pixel_(?:un)?shuffle|(?:un)?fold|pad|roll|flip|gather|take(?:_along_\w+)?"
    r"|embedding|linear|matmul|bmm|mm|dot|einsum|softmax|(?:scaled_)?dot_product_attention|(?:leaky_)?relu|gelu|silu"
    r"|sigmoid|tanh|exp|sqrt|rsqrt|abs|sum|mean|var|std|prod|median|norm|where|clamp|clip|cat|concatenate|stack"
    r"|split|chunk|tri[lu]|transpose|permute|reshape|view|repeat(?:_interleave)?|expand|tile|cdist|unique|nonzero"
    r"|one_hot|searchsorted|round|floor|ceil|pow|remainder|fmod|div|any|all"
)
_FIELDS = ("values", "indices", "T", "mT")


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


def find_call(lines: list[str], values: Mapping[str, Any]) -> tuple[str, list[str]] | None:
    """The innermost op in the user's own frames, and the names of its inputs."""
    for line in reversed(list(_source_lines(lines))):
        try:
            tree = ast.parse(re.sub(r"^(?:return |with .*?: )", "", line))
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            continue
        for node in ast.walk(tree):
            inputs: dict[str, str] = {}
            try:
                if _is_op(node):
                    return _rebuild(node, values, inputs), list(inputs.values())
            except _Unsafe:
                continue
    return None


def _source_lines(lines: list[str]) -> Iterator[str]:
    for above, line in zip(["", *lines], lines, strict=False):
        in_frame = re.match(r'\s+File "|\S+\.py:\d+: in ', above) and "-packages/" not in above
        if len(line) < 500 and (in_frame or line.startswith(">  ")):
            yield line.lstrip("> ").strip()


def _is_op(node: ast.AST) -> bool:
    match node:
        case ast.Call(func=ast.Attribute(attr=name)):
            return bool(_OPS.fullmatch(name))
        case ast.Attribute(value=inner, attr=name) if name in _FIELDS:
            return _is_op(inner)
        case ast.Subscript(slice=ast.Slice() | ast.Tuple()) | ast.BinOp(op=ast.MatMult()):
            return True
        case ast.Subscript(value=inner):
            return _is_op(inner)
    return False


def _rebuild(node: ast.AST, values: Mapping[str, Any], inputs: dict[str, str], tensor: bool = False) -> str:
    def inner(child: ast.AST | None, tensor: bool = False) -> str:
        return _rebuild(child, values, inputs, tensor) if child else ""

    match node:
        case ast.Constant(value=str(word)) if re.fullmatch(r"[A-Za-z_,>.\- ]{1,24}", word):
            return f'"{word}"'
        case ast.Constant(value=int() | float() | None as value):
            return repr(value)
        case ast.Constant(value=value) if value is ...:
            return "..."
        case ast.UnaryOp(ast.USub(), operand):
            return f"-{inner(operand)}"
        case ast.Name(id=name) if isinstance(values.get(name), int | list) and not tensor:
            return repr(values[name])
        case ast.Tuple(elts=items) | ast.List(elts=items):
            return f"({', '.join(map(inner, items))}{',' * (len(items) == 1)})"
        case ast.Slice(lower, upper, step):
            return f"{inner(lower)}:{inner(upper)}" + (f":{inner(step)}" if step else "")
        case ast.Subscript(value=value, slice=index) if _is_op(node):
            items = index.elts if isinstance(index, ast.Tuple) else [index]
            return f"{inner(value, True)}[{', '.join(map(inner, items))}]"
        case ast.BinOp(left, ast.MatMult(), right):
            return f"{inner(left, True)} @ {inner(right, True)}"
        case ast.Attribute(value=value, attr=name) if name in _FIELDS:
            return f"{inner(value, True)}.{name}"
        case ast.Call(ast.Attribute(value=owner, attr=name), arguments, keywords) if _is_op(node):
            root = ast.unparse(owner)
            root = root if _ROOTS.fullmatch(root) else inner(owner, True)
            named = [f"{k.arg}={inner(k.value)}" for k in keywords if k.arg and k.arg.isascii()]
            return f"{root}.{name}({', '.join([*(inner(a, not inputs) for a in arguments), *named])})"
        case ast.Name() | ast.Attribute() | ast.Call() | ast.Subscript() if len(inputs) < 6:
            return inputs.setdefault(
                ast.unparse(node), "xyzuvw"[len(inputs)]
            )  # whatever it was, it is an input now
    raise _Unsafe
