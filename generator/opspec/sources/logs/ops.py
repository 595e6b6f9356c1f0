"""Ops as a log prints them. A log holds fragments of IR, in dialects that no parser here knows."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from opspec.core.dtypes import DTYPES, parse_dtype

_START = re.compile(r'\s*(?:(%[^=]*?) = )?"?([a-z_]+\.[\w.]+)"?(?=[\s(]|$)')
_TENSOR = re.compile(r"tensor<((?:\d{1,12}x)*)(complex<\w+>|\w+)")
_VALUE = re.compile(r"%[\w.#-]*\w")
_LOCATION = re.compile(r"\s*loc\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)")
# A custom call runs whatever is registered under its name, so only those that just compute are cut out.
_PURE_CALL = re.compile(
    r'custom_call(?: @|"\([^()]*\) <?\{(?:\w+ = (?:""|[\w :]+), )*call_target_name = ")'
    r'(?:(?:mhlo|chlo|stablehlo)\.\w+|lapack_\w+_ffi|Resize\w+|(?:Approx)?TopK|Qr|Eigh|LuDecomposition)[("]'
)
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


@dataclass
class Op:
    name: str
    text: str
    results: list[str]
    operands: list[str]
    inputs: list[Tensor]
    outputs: list[Tensor]
    location: str = ""
    used: int | None = None  # the one of several results that is used, if known

    @property
    def kind(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def is_whole(self) -> bool:
        return self.text.count("{") == self.text.count("}") and len(self.inputs) >= len(self.operands)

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


def parse_op(lines: list[str], types: dict[str, Tensor] | None = None) -> Op | None:
    """The op that starts on the first line, with its regions."""
    if not lines or not (start := _START.match(lines[0])):
        return None
    count, depth = 0, 0
    for count, line in enumerate(lines[:200], 1):
        depth += line.count("{") - line.count("}")
        if depth <= 0 and not (lines[count:] and lines[count].lstrip().startswith(("reducer(", "cond {"))):
            break
    whole = "\n".join(lines[: count if depth <= 0 else 1])
    location = re.findall(r'loc\(("[^"]*"|#loc\d*)', whole.rpartition("\n")[2])
    text = _LOCATION.sub("", whole).strip()
    first = text.partition("\n")[0]
    operands = _VALUE.findall(first[first.index(start[2]) :])
    signature = next(
        (
            line
            for line in (first, text.rpartition("\n")[2])
            if " : " in line and "tensor<" in line.rpartition(" : ")[2]
        ),
        "",
    )
    before, arrow, after = signature.rpartition(" : ")[2].partition("->")
    inputs, outputs = tensors(before), tensors(after) if arrow else tensors(before)[-1:]
    if not arrow:  # one type stands for all, or for all but a select's predicate
        inputs = (inputs + inputs[-1:] * len(operands))[: len(operands)]
    if types and all(operand in types for operand in operands):
        inputs = [types[operand] for operand in operands]
    results = _VALUE.findall(start[1] or "")
    if several := re.fullmatch(r"(%\w+):(\d\d?)", start[1] or ""):
        results = [f"{several[1]}#{n}" for n in range(int(several[2]))]
    return Op(start[2], text, results, operands, inputs, outputs, location[-1].strip('"') if location else "")


@dataclass
class Module:
    ops: list[Op] = field(default_factory=list)
    names: dict[str, str] = field(default_factory=dict)  # of arguments, from ttir.name
    vectors: set[str] = field(default_factory=set)  # the arguments of one dimension

    @classmethod
    def parse(cls, lines: list[str]) -> "Module":
        module, types = cls(), dict[str, Tensor]()
        places = {
            m[1]: m[2]
            for line in lines
            if line[:1] == "#" and (m := re.match(r'(#loc\d*) = loc\("([^"]*)"', line))
        }
        skip = 0
        for n, line in enumerate(lines):
            if "func.func" in line:
                types = {}
                for argument in re.split(r"(?=%arg\d+: )", line)[1:]:
                    value = argument.partition(":")[0]
                    types |= dict.fromkeys([value], found[0]) if (found := tensors(argument)) else {}
                    module.vectors |= {value} if found and len(found[0].shape) == 1 else set()
                    if name := re.search(r'ttir\.name = "([^"]*)"', argument):
                        module.names[value] = name[1]
            elif n >= skip and line.lstrip().startswith("%") and (op := parse_op(lines[n : n + 200], types)):
                op.location, skip = places.get(op.location, op.location), n + op.text.count("\n") + 1
                types |= dict(zip(op.results, op.outputs, strict=False))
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


def cut_out(op: Op) -> str | None:
    """A module that holds only this op."""
    if not re.match(r"(stablehlo|chlo|mhlo)\.", op.name) or not (op.is_whole and op.outputs):
        return None
    if op.text.count("custom_call") != len(_PURE_CALL.findall(op.text)):
        return None
    arguments = ", ".join(
        f"{value}: {tensor.mlir}" for value, tensor in dict(zip(op.operands, op.inputs, strict=False)).items()
    )
    types = ", ".join(tensor.mlir for tensor in op.outputs)
    body = f"  {op.text}\n  return {', '.join(op.results)} : {types}"
    text = f"func.func @main({arguments}) -> ({types}) {{\n{body}\n}}\n"
    # An argument's name cannot be a bare number or one result of several.
    for value in op.operands:
        text = re.sub(re.escape(value) + r"(?![\w#])", "%in_" + re.sub(r"\W", "_", value[1:]), text)
    return text
