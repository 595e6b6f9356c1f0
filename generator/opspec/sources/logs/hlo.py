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


def tensors(text: str) -> list[LoggedInput]:
    found = _TYPE.findall(text)
    return [
        LoggedInput([int(n) for n in re.findall(r"\d+", sizes)], parse_dtype(dtype)) for dtype, sizes in found
    ]


def quoted(message: str) -> Instruction | None:
    if not (found := _INSTRUCTION.search(message)):
        return None
    operands = re.findall(r"[\w.-]+", _TYPE.sub("", re.sub(r"/\*.*?\*/", "", found["operands"])))
    typed = tensors(found["operands"])
    results = tensors(found["types"])
    printed = [f"{dtype}[{sizes}]" for dtype, sizes in _TYPE.findall(found["operands"])]
    return Instruction(
        found["opcode"], found["types"], printed, results, operands, typed, found["attributes"]
    )


def as_module(instruction: Instruction) -> str | None:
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
