"""An op of StableHLO, TTIR or TTNN as the torch or jax op that a person would know."""

import re
from collections.abc import Callable

from opspec.backends.frameworks.op_names import function_named
from opspec.backends.log_cues import input_name
from opspec.core.source import call
from opspec.sources.logs import windows
from opspec.sources.logs.ops import Known, Op


def _same(names: str) -> dict[str, tuple[str, str]]:
    return {name: (f"torch.{name}(x)", f"jnp.{name}(x)") for name in names.split()}


def _both(code: str) -> tuple[str, str]:
    return code, code


_PLAIN = {
    **_same("exp log tanh sqrt abs floor ceil sign sin cos tan log1p expm1 reciprocal"),
    **{name: (f"F.{name}(x)", f"jax.nn.{name}(x)") for name in ("relu", "gelu", "silu", "sigmoid")},
    **{name: (f"torch.{name}(x, y)", f"jnp.{name}(x, y)") for name in ("maximum", "minimum", "pow")},
    **{name: _both(f"x {sign} y") for name, sign in (("add", "+"), ("subtract", "-"), ("multiply", "*"))},
    "rsqrt": ("torch.rsqrt(x)", "lax.rsqrt(x)"),
    "neg": _both("-x"),
    "embedding": ("F.embedding(x.long(), y)", "y[x]"),
}
_SYNONYMS = {
    "exponential": "exp",
    "logistic": "sigmoid",
    "sine": "sin",
    "cosine": "cos",
    "negate": "neg",
    "power": "pow",
}
_REDUCTIONS = {"add": "sum", "maximum": "max", "minimum": "min", "multiply": "prod"}


def recognise(op: Op, framework: str, bias: bool) -> Known | None:
    """`bias` says whether the module adds one to the op's result."""
    kind, is_torch = _SYNONYMS.get(op.kind, op.kind), framework == "torch"
    try:
        if kind in _PLAIN:
            code = _PLAIN[kind][not is_torch]
            inputs = op.inputs[: 1 + bool(re.search(r"\by\b", code))]
            return (
                Known("call", code, inputs) if len(inputs) == len({*re.findall(r"\b[xy]\b", code)}) else None
            )
        return _BY_KIND[kind](op, is_torch, bias) if kind in _BY_KIND else None
    except (IndexError, ValueError, ZeroDivisionError):  # printed in a form not known here
        return None


def _dot(op: Op, is_torch: bool, bias: bool) -> Known | None:
    x, y = op.inputs[:2]

    def pair(name: str) -> list[list[int]]:
        found = re.search(rf"{name}ing_dims = \[([\d, ]*)\] x \[([\d, ]*)\]", op.text)
        generic = [
            op.numbers(f"{side}_{name}ing_dimensions", f"{name}_dims_{side}") for side in ("lhs", "rhs")
        ]
        return [[int(n) for n in re.findall(r"\d+", side)] for side in found.groups()] if found else generic

    summed, batch, leading = pair("contract"), pair("batch"), list(range(len(y.shape) - 2))
    if op.outputs[0].dtype != x.dtype:
        return None
    if summed == [[len(x.shape) - 1], [max(len(y.shape) - 2, 0)]] and batch == [leading, leading]:
        return Known("call", "x @ y", [x, y])
    return (
        None
        if is_torch
        else Known("call", f"lax.dot_general(x, y, ({tuple(summed)}, {tuple(batch)}))", [x, y])
    )


def _matmul(op: Op, is_torch: bool, bias: bool) -> Known:
    x, y = (f"{name}.mT" if f"transpose_{side} = true" in op.text else name for name, side in ("xa", "yb"))
    count = 3 if op.kind == "linear" and len(op.inputs) > 2 else 2
    return Known("call", f"{x} @ {y}" + " + z" * (count == 3), op.inputs[:count])


def _reduce(op: Op, is_torch: bool, bias: bool) -> Known | None:
    applied = re.search(r"applies \w+\.(\w+)", op.text)
    kind = op.kind if op.kind != "reduce" else _REDUCTIONS.get(applied[1]) if applied else None
    if not kind:
        return None
    axes = op.numbers("dimensions", "dim_arg") or list(range(len(op.inputs[0].shape)))
    method = f"a{kind}" if is_torch and kind in ("max", "min") else kind
    keep = ", keepdims=True" if "keep_dim = true" in op.text else ""
    return Known("call", f"x.{method}({axes[0] if len(axes) == 1 else tuple(axes)}{keep})", op.inputs[:1])


def _fft(op: Op, is_torch: bool, bias: bool) -> Known | None:
    kind, length = re.search(r"\b(IRFFT|RFFT|IFFT|FFT)\b", op.text), op.numbers("length", "fft_length")
    if not kind or len(length) != 1:
        return None
    size = f", {length[0]}" if kind[1] == "IRFFT" else ""
    return Known("call", f"{'torch' if is_torch else 'jnp'}.fft.{kind[1].lower()}(x{size})", op.inputs[:1])


def _sort(op: Op, is_torch: bool, bias: bool) -> Known | None:
    """For one whose comparison is not printed. Operands of no known type are taken for its indices."""
    if op.is_whole:
        return None
    axis, count = op.number("dimension", -1), len(op.inputs)
    if 1 < count == len(op.operands) and not is_torch:
        return Known("call", f"lax.sort(({', '.join(map(input_name, range(count)))}), {axis})", op.inputs)
    function = "sort" if len(op.operands) == 1 else "argsort"
    return Known("call", f"{'torch' if is_torch else 'jnp'}.{function}(x, {axis})", op.inputs[:1])


def _called(op: Op, is_torch: bool, bias: bool) -> Known | None:
    """jax makes a function of each jnp function that a program uses, under the same name."""
    name = re.search(r"@_?([a-z]\w*?)(?:_\d+)?\(", op.text)
    spaces = () if is_torch or not name else ("jnp", "jnp.linalg", "jnp.fft", "jax.nn")
    function = next(filter(None, (function_named(f"{space}.{name and name[1]}") for space in spaces)), None)
    return (
        Known("call", call(function, *map(input_name, range(len(op.inputs)))), op.inputs)
        if function
        else None
    )


def _with(torch: str, jax: str, *attributes: str) -> Callable[[Op, bool, bool], Known]:
    """For one input. {0} is the attribute's first number, {1} all of them, {2} the result's shape."""

    def recogniser(op: Op, is_torch: bool, bias: bool) -> Known:
        numbers = op.numbers(*attributes) if attributes else [0]
        return Known(
            "call",
            (torch if is_torch else jax).format(numbers[0], numbers, op.outputs[0].shape),
            op.inputs[:1],
        )

    return recogniser


_BY_KIND: dict[str, Callable[[Op, bool, bool], Known | None]] = {
    "convolution": windows.convolution,
    "dot_general": _dot,
    "fft": _fft,
    "sort": _sort,
    "call": _called,
    **dict.fromkeys(("conv2d", "conv_transpose2d"), windows.conv2d),
    **dict.fromkeys(("max_pool2d", "avg_pool2d"), windows.pool),
    **dict.fromkeys(("matmul", "linear"), _matmul),
    **dict.fromkeys(("reduce", "sum", "mean", "max", "min"), _reduce),
    **dict.fromkeys(("top_k", "topk"), _with("torch.topk(x, {0})", "lax.top_k(x, {0})", "k")),
    **dict.fromkeys(
        ("transpose", "permute"), _with("x.permute({1})", "x.transpose({1})", "dims", "permutation")
    ),
    "softmax": _with("F.softmax(x, dim={0})", "jax.nn.softmax(x, axis={0})", "dimension"),
    "cumsum": _with("x.cumsum({0})", "x.cumsum({0})", "dim"),
    "reshape": _with("x.reshape({2})", "x.reshape({2})"),
}
TORCH_ONLY = frozenset(("conv2d", "conv_transpose2d", "max_pool2d", "avg_pool2d"))
