"""Writes a program as `op.call`, the way a person would: short names, and chains on one line."""

import ast
import itertools
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from opspec.core.code import new_tree
from opspec.core.origin import Origin
from opspec.core.program import Program, Step, Tensor

_PLACE = re.compile(r"\b_(read|write)(\d+)_\b")
_MADE_UP = re.compile(r"_\d*|[a-z]\d+")  # names that say nothing, so others may take their place
_NUMBERED = re.compile(r"\bh\d+\b")
_WIDTH = 100  # of a line that steps are joined into


class Written(NamedTuple):
    call: str
    inputs: dict[str, str]  # the name of each input, to its value in the program


@dataclass(frozen=True)
class _Line:
    text: str
    origin: Origin
    only_sets: str | None  # its variable, if the line is `variable = expression` and one later line reads it


def write(
    program: Program, own_inputs: Collection[str], taken: Collection[str], dtypes: str, barrier: str | None
) -> Written:
    """`own_inputs` keep their names, and no value gets one that is `taken`.

    `dtypes` is the module that has them, as `torch`. `barrier` is a statement to put after each op.
    """
    program = _without_inputs_that_are_only_asked_about(program, dtypes)
    names = _names(program, own_inputs, taken)
    reads = Counter(value for step in program.steps for value in _uses(step)) + Counter(program.results)
    lines = []
    for step in program.steps:
        step = _with_one_result(step, used=reads)
        text = _spelt(step, names, used=reads)
        single = step.op and len(step.writes) == 1 and reads[step.writes[0]] == 1 and "\n" not in text
        lines.append(_Line(text, step.origin, names[step.writes[0]] if single and not barrier else None))
        lines += [_Line(barrier, step.origin, None)] if barrier and step.op else []
    last = lines[-1].origin if lines else Origin()
    lines = _joined([*lines, _Line(", ".join(names[value] for value in program.results), last, None)])
    lines = _renumbered(
        lines, [name for name in names.values() if _NUMBERED.fullmatch(name)], {*own_inputs, *taken}
    )
    commented = len({line.origin for line in lines}) > 1
    call = "\n".join(_double_quoted(line.text) + line.origin.comment * commented for line in lines)
    order = {name: n for n, name in enumerate(own_inputs)}
    inputs = sorted(program.inputs, key=lambda value: order.get(value, -1))
    return Written(call, {names[value]: value for value in inputs})


def _double_quoted(text: str) -> str:
    """As in the rest of a script."""
    return text if '"' in text or "\\" in text else text.replace("'", '"')


def _uses(step: Step) -> list[str]:
    """The values that it reads, each as often as its code names it."""
    return [step.reads[int(n)] for kind, n in _PLACE.findall(step.code) if kind == "read"]


def _names(program: Program, own_inputs: Collection[str], taken: Collection[str]) -> dict[str, str]:
    def wish(value: str) -> str:
        return value.partition("#")[0]

    names = {value: value for value in program.inputs if value in own_inputs}
    wishes = {wish(value) for step in program.steps for value in step.writes}
    reserved = {*taken, *names, *(name for name in wishes if not _MADE_UP.fullmatch(name))}

    def unused(candidates: Iterator[str]) -> Iterator[str]:
        return (name for name in candidates if name not in reserved)

    letters = unused(itertools.chain("xyzuvw", (f"x{n}" for n in itertools.count(1))))
    names |= {value: next(letters) for value in program.inputs if value not in names}
    numbered = unused(f"h{n}" for n in itertools.count(1))
    last_read = {value: n for n, step in enumerate(program.steps) for value in step.reads}
    last_read |= dict.fromkeys(program.results, len(program.steps))
    holder = {name: value for value, name in names.items()}
    for n, step in enumerate(program.steps):
        for value in step.writes:
            name = wish(value)
            still_needed = last_read.get(holder.get(name, ""), 0) > n
            names[value] = next(numbered) if still_needed or _MADE_UP.fullmatch(name) else name
            holder[names[value]] = value
    return names


def _with_one_result(step: Step, used: Collection[str]) -> Step:
    """`h, _ = torch.cummax(x, 0)` becomes `h = torch.cummax(x, 0)[0]`, which can join the next line."""
    kept = [n for n, value in enumerate(step.writes) if value in used]
    call = re.fullmatch(r"(?:_write\d+_,? )+= ([\w.]+\(.*\))", step.code)
    if not (
        call
        and len(kept) == 1 < len(step.writes)
        and isinstance(getattr(new_tree(call[1]).body[0], "value", None), ast.Call)
    ):
        return step
    return replace(step, code=f"_write0_ = {call[1]}[{kept[0]}]", writes=(step.writes[kept[0]],))


def _spelt(step: Step, names: Mapping[str, str], used: Collection[str]) -> str:
    def spell(place: re.Match[str]) -> str:
        value = (step.reads if place[1] == "read" else step.writes)[int(place[2])]
        return names[value] if value in used else "_"

    lines = _PLACE.sub(spell, step.code).split("\n")
    # `h = h` and `_ = h` are left over from copying values into and out of a whole statement.
    lines = [line for line in lines if not re.fullmatch(r"(\w+) = \1|_ = \w+", line)]
    return "\n".join(lines).removeprefix("_ = ")


def _joined(lines: list[_Line]) -> list[_Line]:
    """`h1 = x.sin()` and `h1.cos()` become `x.sin().cos()`. Only neighbours join, so the order stays."""
    done: list[_Line] = []
    for line in lines:
        while done and (text := _join(done[-1], line)):
            done.pop()
            line = replace(line, text=text)
        done.append(line)
    return done


def _join(first: _Line, second: _Line) -> str | None:
    name, _, expression = first.text.partition(" = ")
    if name != first.only_sets or first.origin != second.origin or "\n" in second.text:
        return None
    if second.text == name:
        return expression
    if len(expression) + len(second.text) > _WIDTH or re.search(r"\b(?:lambda|for|if)\b", second.text):
        return None
    tree = new_tree(second.text)
    uses = [n for n in ast.walk(tree) if isinstance(n, ast.Name) and n.id == name and type(n.ctx) is ast.Load]
    if not uses:
        return None
    uses[0].id = f"({expression})"
    return ast.unparse(new_tree(ast.unparse(tree)))  # the second round drops brackets that are not needed


def _renumbered(lines: list[_Line], numbered: Collection[str], taken: Collection[str]) -> list[_Line]:
    """Joining lines leaves gaps, as in h3, h8."""
    left = (name for line in lines for name in _NUMBERED.findall(line.text))
    free = (name for n in itertools.count(1) if (name := f"h{n}") not in taken)
    new = dict(
        zip(
            dict.fromkeys(name for name in left if name in numbered and name not in taken), free, strict=False
        )
    )
    return [
        replace(line, text=_NUMBERED.sub(lambda old: new.get(old[0], old[0]), line.text)) for line in lines
    ]


def _without_inputs_that_are_only_asked_about(program: Program, dtypes: str) -> Program:
    """In `h.reshape(x.shape[0], -1)`, x need not be an input: its size can stand there."""
    question = re.compile(r"_read(\d+)_\.(?:shape\b(?:\[(-?\d+)\])?|size\((-?\d+)?\)|(dtype|ndim|device)\b)")
    computed = set(program.results)
    for step in program.steps:
        computed.update(_uses(replace(step, code=question.sub("", step.code))))
    real = [value for value in program.inputs if value in computed and value in program.tensors]
    idle = (set(program.inputs) - computed) & program.tensors.keys()
    if not (real and idle):
        return program

    def answered(step: Step) -> Step:
        def answer(asked: re.Match[str]) -> str:
            if (value := step.reads[int(asked[1])]) not in idle:
                return asked[0]
            if asked[4] == "device":
                return f"_read{asked[1]}_.device"
            return _answer(program.tensors[value], asked[2] or asked[3], asked[4], dtypes)

        reads = tuple(real[0] if value in idle else value for value in step.reads)
        return replace(step, code=question.sub(answer, step.code), reads=reads)

    return replace(program, steps=tuple(map(answered, program.steps)))


def _answer(tensor: Tensor, axis: str | None, attribute: str | None, dtypes: str) -> str:
    if attribute == "dtype":
        return f"{dtypes}.{tensor.dtype}"
    return str(len(tensor.shape) if attribute else tensor.shape[int(axis)] if axis else tensor.shape)
