"""Ops as a log prints them. A log holds fragments of IR, in dialects that no parser here knows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from opspec.core.dtypes import DTYPES, parse_dtype

_START = re.compile(r'\s*(?:(%[^=]*?) = )?"?([a-z_]+\.[\w.]+)"?(?=[\s(]|$)')
_TENSOR = re.compile(r"tensor<((?:\d{1,12}x)*)(complex<\w+>|\w+)")
VALUE = re.compile(r"%[\w.#-]*\w")
_LOCATION = re.compile(r"\s*loc\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)")
_MOST_LINES = 200  # of one op
# Ops that only arrange data: a failure is rarely theirs, and a weight passes through them.
PLUMBING = {
    "constant", "reshape", "broadcast_in_dim", "broadcast", "transpose", "permute", "reverse", "convert",
    "typecast", "return", "custom_call", "deallocate", "to_layout", "to_device", "from_device",
    "get_device", "to_memory_config", "empty", "full", "mesh",
}  # fmt: skip


class Tensor(NamedTuple):
    shape: list[int]
    dtype: str

    @property
    def mlir(self) -> str:
        return f"tensor<{''.join(f'{size}x' for size in self.shape)}{DTYPES[self.dtype].mlir}>"


def tensors(text: str) -> list[Tensor]:
    found = ((dims, parse_dtype(dtype)) for dims, dtype in _TENSOR.findall(text))
    return [Tensor([int(size) for size in dims.split("x")[:-1]], dtype) for dims, dtype in found if dtype]


class Known(NamedTuple):
    """An op as torch or jax code."""

    key: str  # constructor or call
    code: str
    inputs: Sequence[Tensor]  # named as `input_name` says


@dataclass
class Op:
    name: str
    text: str
    results: list[str]
    operands: list[str]
    inputs: list[Tensor]
    outputs: list[Tensor]
    input_types: list[str]  # as printed. Unlike `inputs`, they include tuples and rare dtypes
    output_types: list[str]
    location: str = ""
    earlier: dict[str, "Op"] = field(default_factory=dict, repr=False)  # of its function, by their results
    around: dict[str, str] = field(default_factory=dict, repr=False)  # the type of each value there
    used: int | None = None  # the one of several results that is used, if known

    @property
    def kind(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def is_whole(self) -> bool:
        return (
            self.text.count("{") == self.text.count("}")
            and "({...}" not in self.text
            and len(self.input_types) >= len(self.operands)
        )

    def numbers(self, *names: str) -> list[int]:
        """An attribute's integers, whichever way it is printed."""
        value = r"(?:array<\w+:?([^>]*)>|dense<([^>]*)>|(\[(?:[^\[\]]|\[[^\]]*\])*\])|(-?\d+))"
        found = re.search(rf"\b(?:{'|'.join(names)}) = {value}", self.text)
        return (
            [int(n) for n in re.findall(r"(?<![a-z\d])-?\d{1,12}", "".join(filter(None, found.groups())))]
            if found
            else []
        )

    def number(self, name: str, default: int = 1) -> int:
        return next(iter(self.numbers(name)), default)


def parse_op(lines: list[str], types: dict[str, str] | None = None) -> Op | None:
    """The op that starts on the first line, with its regions. `types` are those of the values before it."""
    if not lines or not (start := _START.match(lines[0])):
        return None
    whole = "\n".join(lines[: _length(lines)])
    text = _LOCATION.sub("", whole).strip()
    first = text.partition("\n")[0]
    operands = _operands(first[first.index(start[2]) :])
    # The generic form gives the signature after its regions, and the others before them.
    signed = text.rpartition("\n")[2] if first.endswith("({") else first
    results = VALUE.findall(start[1] or "")
    if several := re.fullmatch(r"(%\w+):(\d\d?)", start[1] or ""):
        results = [f"{several[1]}#{n}" for n in range(int(several[2]))]
    inputs, outputs = signature(signed, len(operands), len(results))
    if types and all(operand in types for operand in operands):
        inputs = [types[operand] for operand in operands]
    return Op(
        start[2],
        text,
        results,
        operands,
        tensors(" ".join(inputs)),
        tensors(" ".join(outputs)),
        inputs,
        outputs,
        location_in(whole.rpartition("\n")[2]),
    )


def location_in(line: str) -> str:
    """Of the line's last `loc(...)`: a name, `file:line:column`, or an alias such as `#loc3`.

    Of `callsite(A at B)` it is A, the op inside the function that was called.
    """
    last = line[line.rfind(" loc(") + 1 :]
    found = re.search(r'loc\((?:callsite\(|fused\[)*(?:"([^"]*)"(:\d+:\d+)?|(#loc\d*))', last)
    return "".join(filter(None, found.groups())) if found else ""


def _length(lines: list[str]) -> int:
    """In lines. An op that is cut off has only its first."""
    depth = 0
    for count, (line, below) in enumerate(
        zip(lines[:_MOST_LINES], [*lines[1:_MOST_LINES], ""], strict=True), 1
    ):
        if count > 1 and re.search(r": (?:error|note|remark|warning): ", line):
            break
        depth += line.count("{") - line.count("}")
        if depth <= 0 and not below.lstrip().startswith(("reducer(", "cond {")):
            return count
    return 1


def _operands(line: str) -> list[str]:
    """In the order of their types."""
    if pairs := re.findall(rf"({VALUE.pattern}) init: ({VALUE.pattern})", line):  # of a reduce
        return [*(value for value, _ in pairs), *(start for _, start in pairs)]
    return VALUE.findall(re.sub(r"%iterArg\w* = ", "", line))  # a loop names its own variables there


def signature(line: str, operands: int, results: int) -> tuple[list[str], list[str]]:
    """The types of an op's operands and results, from the line that ends in them."""
    printed = line.rpartition(" : ")[2] if re.search(r" : \(?(?:tensor<|tuple<|\) ->)[^{}]*$", line) else ""
    before, arrow, after = printed.partition("->")
    if arrow:
        return _types(before), _types(after)
    types = _types(before)
    if len(types) == 1 and types[0].startswith("tuple<"):
        return _types(types[0][len("tuple<") : -1]), types
    # One type stands for all, or for all but a select's predicate.
    return (types + types[-1:] * operands)[:operands], types[-max(results, 1) :]


def _types(text: str) -> list[str]:
    types, depth, start = [], 0, 0
    for mark in re.finditer(r"\w*<|>", text):
        start = start if depth else mark.start()
        depth += 1 if mark[0] != ">" else -1
        if not depth:
            types.append(text[start : mark.end()])
    return types


@dataclass
class Module:
    ops: list[Op] = field(default_factory=list)
    names: dict[str, str] = field(default_factory=dict)  # of arguments, from ttir.name
    vectors: set[str] = field(default_factory=set)  # the arguments of one dimension

    @classmethod
    def parse(cls, lines: list[str]) -> "Module":
        module, types = cls(), dict[str, str]()
        places: dict[str, str] = {}
        for line in lines:
            if line.startswith("#loc"):  # an alias may stand for an earlier one
                places[line.partition(" ")[0]] = places.get(location_in(line), location_in(line))
        skip, earlier = 0, dict[str, Op]()
        for n, line in enumerate(lines):
            if "func.func" in line:
                types, earlier = {}, {}
                for argument in re.split(r"(?=%arg\d+: )", line)[1:]:
                    value = argument.partition(":")[0]
                    found = tensors(argument)
                    types |= dict.fromkeys([value], found[0].mlir) if found else {}
                    module.vectors |= {value} if found and len(found[0].shape) == 1 else set()
                    if name := re.search(r'ttir\.name = "([^"]*)"', argument):
                        module.names[value] = name[1]
            elif (
                n >= skip
                and line.lstrip().startswith("%")
                and (op := parse_op(lines[n : n + _MOST_LINES], types))
            ):
                op.location, skip = places.get(op.location, op.location), n + op.text.count("\n") + 1
                types |= dict(zip(op.results, op.output_types, strict=False))
                op.earlier, op.around = earlier, types
                earlier |= dict.fromkeys(op.results, op)
                module.ops.append(op)
        return module

    def has_bias(self, op: Op) -> bool:
        """Whether a vector argument is added to the op's result."""
        sums = (other for other in self.ops if other.kind == "add" and set(op.results) & set(other.operands))
        return any(self._origin(value) in self.vectors for other in sums for value in other.operands)

    def _origin(self, value: str) -> str:
        for maker in reversed(self.ops):
            if value in maker.results and maker.kind in PLUMBING and maker.operands:
                value = maker.operands[0]
        return value

    def parameter(self, op: Op) -> str | None:
        """The name of the weight that the op uses."""
        names = (self.names.get(self._origin(value), "") for value in op.operands[1:])
        return next((name for name in names if name.endswith(("weight", "kernel", "bias"))), None)
