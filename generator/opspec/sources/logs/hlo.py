"""An HLO instruction that an error or an alarm quotes."""

import re
from dataclasses import dataclass

from opspec.backends.log_cues import LoggedInput, Sizes, input_name
from opspec.core.dtypes import parse_dtype

_TYPE = re.compile(r"\b([a-z]\w*)\[([\d,]*)\](?:\{[^{}]*\})?")
_INSTRUCTION = re.compile(
    r"[\w.-]+ = (?P<types>\(?[a-z]\w*\[[\d,]*\][^='\n]{0,2000}?) (?P<opcode>[a-z][a-z\d-]+)"
    r"\((?P<operands>(?:[^()'\n]|\([^()'\n]*\))*)\)(?P<attributes>[^'\n]*)"
)
# These only compute and call nothing, so with the types of its operands such an instruction is a module.
_STANDS_ALONE = re.compile(
    r"dot|convolution|gather|(?:dynamic-(?:update-)?)?slice|pad|concatenate|reshape|broadcast|transpose|reverse"
    r"|(?:bitcast-)?convert|compare|select|clamp|fft|cholesky|triangular-solve|reduce-precision|topk"
)
_PLAIN_ATTRIBUTE = re.compile(
    r", (?!metadata|sharding|backend|frontend)\w+=(?:\{[\w ,=\[\]:-]*\}|[\w>-]+)", re.ASCII
)


@dataclass
class Instruction:
    opcode: str
    types: str  # of its results, as printed
    operand_types: list[str]  # as printed, if they are
    results: list[LoggedInput]
    operands: list[str]  # their names
    typed: list[LoggedInput]  # the operands, if their types are printed
    attributes: str

    @property
    def shape(self) -> list[int]:
        return [int(size) for size in self.results[0].shape]

    def input(self, shape: Sizes, place: int = 0) -> LoggedInput:
        """As printed, or else with this shape and the result's dtype."""
        return self.typed[place] if self.typed else LoggedInput(shape, self.results[0].dtype)

    def numbers(self, name: str) -> list[int]:
        found = re.search(rf"\b{name}=(\{{[^{{}}]*\}}|[-\dx_]+)", self.attributes)
        return [int(number) for number in re.findall(r"-?\d{1,12}", found[1])] if found else []

    @property
    def reducer(self) -> str:
        """Only its name is printed, or that of the op in the program. A sum is the most common."""
        named = re.search(r"to_apply=.*?(max|min|prod)", self.attributes, re.IGNORECASE)
        return named[1].lower() if named else "sum"


def _tensors(text: str) -> list[LoggedInput]:
    found = _TYPE.findall(text)
    return [
        LoggedInput([int(n) for n in re.findall(r"\d+", sizes)], parse_dtype(dtype)) for dtype, sizes in found
    ]


def quoted(message: str) -> Instruction | None:
    if not (found := _INSTRUCTION.search(message)):
        return None
    operands = re.findall(r"[\w.-]+", _TYPE.sub("", re.sub(r"/\*.*?\*/", "", found["operands"])))
    typed = _tensors(found["operands"])
    results = _tensors(found["types"])
    printed = [f"{dtype}[{sizes}]" for dtype, sizes in _TYPE.findall(found["operands"])]
    return Instruction(
        found["opcode"], found["types"], printed, results, operands, typed, found["attributes"]
    )


<<<<<<< Updated upstream
def as_module(instruction: Instruction) -> str | None:
=======
def ops_of(instruction: Instruction, folded: bool) -> Iterator[LoggedOp]:
    """The forms that it can be written in, best first. `folded` says that XLA ran it on constants, as it compiled."""
    if instruction.typed and not folded and (module := _as_module(instruction)):
        yield LoggedOp(module, (), "mlir", "mlir")
    try:
        code, inputs = _RECOGNISERS.get(instruction.opcode, _elementwise)(instruction)
    except (LookupError, ValueError):  # another op, or a form not known here
        inputs = instruction.typed[:1] or [LoggedInput(dtype=instruction.results[0].dtype)]
        result = f"{instruction.results[0].dtype}{instruction.shape}"
        yield LoggedOp(
            MISSING,
            inputs,
            missing=[f"the op that XLA lowered to {instruction.opcode}, with the result {result}"],
        )
    else:
        yield LoggedOp(_on_constants(code, instruction, len(inputs)) if folded else code, inputs, "jax")


def _on_constants(code: str, instruction: Instruction, count: int) -> str:
    """The inputs then give only the shapes. XLA has other limits for a constant that is one repeated value."""
    lines = []
    for name, operand in zip(map(input_name, range(count)), instruction.operands, strict=False):
        varied = f"(np.random.default_rng(0).random({name}.shape) * 8).astype({name}.dtype)"
        lines.append(
            f"{name} = jnp.ones_like({name})" if "broadcast" in operand else f"{name} = jnp.asarray({varied})"
        )
    return "\n".join([*lines, code])


def _as_module(instruction: Instruction) -> str | None:
>>>>>>> Stashed changes
    if not _STANDS_ALONE.fullmatch(instruction.opcode):
        return None
    attributes = "".join(_PLAIN_ATTRIBUTE.findall(instruction.attributes))
    types = instruction.operand_types
    names = [input_name(place) for place in range(len(types))]
    lines = [
        f"  {name} = {type_} parameter({n})" for n, (name, type_) in enumerate(zip(names, types, strict=True))
    ]
    result = re.sub(r"\{[^{}]*\}", "", instruction.types)
    root = f"  ROOT result = {result} {instruction.opcode}({', '.join(names)}){attributes}"
    return "\n".join(["HloModule drafted", "", "ENTRY main {", *lines, root, "}", ""])
<<<<<<< Updated upstream
=======


Recognised = tuple[str, list[LoggedInput]]


def _elementwise(op: Instruction) -> Recognised:
    names = [input_name(place) for place in range(len(op.operands))]
    code = f"{function_named('lax.' + _IN_LAX[op.opcode])}({', '.join(names)})"
    return code, [op.input(op.shape, place) for place in range(len(names))]


def _window(op: Instruction, rank: int) -> tuple[list[int], list[int], list[tuple[int, int]], list[int]]:
    """Its sizes, strides, padding and dilation."""
    pads = op.numbers("pad") or [0, 0] * rank
    if set(op.numbers("lhs_dilate")) - {1}:
        raise ValueError("a dilated input")
    sizes, strides, dilation = (op.numbers(name) or [1] * rank for name in ("size", "stride", "rhs_dilate"))
    return sizes, strides, list(zip(pads[::2], pads[1::2], strict=True)), dilation


def _before_window(op: Instruction, result: list[int]) -> list[int]:
    """The least sizes from which the window gives these."""
    each = zip(result, *_window(op, len(result)), strict=True)
    return [(n - 1) * stride + (size - 1) * gap + 1 - sum(pad) for n, size, stride, pad, gap in each]


def _reduce_window(op: Instruction) -> Recognised:
    sizes, strides, pads, dilation = _window(op, len(op.shape))
    if op.reducer != "sum" and "float" not in str(op.results[0].dtype):
        raise ValueError("no infinity to start from")
    start = {"sum": "0, lax.add", "prod": "1, lax.mul", "max": "-np.inf, lax.max", "min": "np.inf, lax.min"}
    first, _, apply = start[op.reducer].partition(", ")
    dilated = f", window_dilation={tuple(dilation)}" * (max(dilation) > 1)
    code = f"lax.reduce_window(x, np.array({first}, x.dtype), {apply}, {tuple(sizes)}, {tuple(strides)}, {pads}{dilated})"
    return code, [op.input(_before_window(op, op.shape))]


def _convolution(op: Instruction) -> Recognised:
    (labels,) = re.findall(r"dim_labels=([bf\d]+)_([io\d]+)->([bf\d]+)", op.attributes)
    result = dict(zip(labels[2], op.shape, strict=True))
    places = sorted(label for label in result if label.isdigit())
    sizes, strides, pads, dilation = _window(op, len(places))
    image = dict(zip(places, _before_window(op, [result[place] for place in places]), strict=True))
    x = [{**image, "b": result["b"]}.get(label, MISSING) for label in labels[0]]
    y = [
        {**dict(zip(places, sizes, strict=True)), "o": result["f"]}.get(label, MISSING) for label in labels[1]
    ]
    names = tuple(label.translate(str.maketrans("bfoi012", "NCOIHWD")) for label in labels)
    groups = [*op.numbers("feature_group_count"), 1][0]
    code = f"lax.conv_general_dilated(x, y, {tuple(strides)}, {pads}, None, {tuple(dilation)}, {names}, {groups})"
    return code, [op.input(x), op.input(y, 1)]


def _reduce(op: Instruction) -> Recognised:
    axes, kept = op.numbers("dimensions"), iter(op.shape)
    shape = [MISSING if axis in axes else next(kept, 1) for axis in range(len(op.shape) + len(axes))]
    if len(op.results) == 2 and len(axes) == 1:  # the values, and their places
        return f"jnp.arg{'min' if op.reducer == 'min' else 'max'}(x, {axes[0]})", [op.input(shape)]
    return f"x.{op.reducer}({tuple(axes)})", [op.input(shape)]


def _dot(op: Instruction) -> Recognised:
    summed, batch = (
        [op.numbers(f"{side}_{name}_dims") for side in ("lhs", "rhs")] for name in ("contracting", "batch")
    )
    shapes: list[Sizes] = [MISSING, MISSING]
    if len(op.shape) == len(batch[0]) + 2:  # each operand gives the result one dimension of its own
        for side in (0, 1):
            sizes = dict(zip(batch[side], op.shape, strict=False)) | dict.fromkeys(summed[side], MISSING)
            shapes[side] = [sizes.get(axis, op.shape[side - 2]) for axis in range(len(sizes) + 1)]
    code = f"lax.dot_general(x, y, ({tuple(summed)}, {tuple(batch)}))"
    return code, [op.input(shapes[0]), op.input(shapes[1], 1)]


def _transpose(op: Instruction) -> Recognised:
    axes = op.numbers("dimensions")
    return f"x.transpose({axes})", [op.input([op.shape[axes.index(axis)] for axis in range(len(axes))])]


def _pad(op: Instruction) -> Recognised:
    (printed,) = re.findall(r"\bpadding=([-\dx_]+)", op.attributes)
    pads = [(*map(int, side.split("_")), 0)[:3] for side in printed.split("x")]
    shape = [(n - low - high + gap) // (gap + 1) for n, (low, high, gap) in zip(op.shape, pads, strict=True)]
    return f"lax.pad(x, np.array(0, x.dtype), {pads})", [op.input(shape)]


def _slice(op: Instruction) -> Recognised:
    ranges = re.findall(r"\[(\d{1,12}:(\d{1,12})(?::\d{1,12})?)\]", op.attributes, re.ASCII)
    return f"x[{', '.join(text for text, _ in ranges) or '...'}]", [op.input([int(end) for _, end in ranges])]


def _sort(op: Instruction) -> Recognised:
    function = "jnp.sort" if len(op.results) == 1 else "jnp.argsort"
    return f"{function}(x, {op.numbers('dimensions')[0]})", [op.input(op.shape)]


def _scatter(op: Instruction) -> Recognised:
    if len(op.shape) != 1:
        raise ValueError("its indices cannot be told from the result")
    indices = (
        op.typed[1]._replace(shape=op.typed[1].shape[:1]) if op.typed else LoggedInput([MISSING], "int32")
    )
    return "x.at[y].add(1)", [op.input(op.shape), indices]


_RECOGNISERS: dict[str, Callable[[Instruction], Recognised]] = {
    "reduce-window": _reduce_window,
    "convolution": _convolution,
    "reduce": _reduce,
    "dot": _dot,
    "transpose": _transpose,
    "pad": _pad,
    "slice": _slice,
    "sort": _sort,
    "scatter": _scatter,
    "reverse": lambda op: (f"lax.rev(x, {op.numbers('dimensions')})", [op.input(op.shape)]),
    "reshape": lambda op: (f"x.reshape({op.shape})", [op.input(MISSING)]),
}
>>>>>>> Stashed changes
