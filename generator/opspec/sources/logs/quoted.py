"""The op that an MLIR diagnostic points at.

MLIR echoes the first source line of the op below the error. Notes follow: `called from` with the line of
each call that led there, and `see current operation` with the op as the failing pass had it.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from opspec.sources.logs.ops import Op, Tensor, parse_op, tensors

_NOTES = 300  # lines below an error in which its notes are looked for


def quoted_ops(lines: list[str]) -> list[Op]:
    """Each form that the first error with an op gives of it, best first."""
    for n, line in enumerate(lines):
        if ": error: " in line:
            below = lines[n + 1 : n + _NOTES]
            end = next((k for k, more in enumerate(below) if ": error: " in more), len(below))
            if ops := [op for op in _forms(line, below[:end]) if op.results and op.input_types]:
                return [_as_used(op, lines) for op in ops]
    return []


def _forms(error: str, below: list[str]) -> Iterator[Op]:
    echoed, calls = parse_op(below[:1]), list(_calls(below))
    current = [
        parse_op([rest, *below[n + 1 :]] if rest else below[n + 1 :])
        for n, line in enumerate(below)
        if (note := re.search(r"see current operation: ?(.*)", line))
        for rest in [note[1].strip()]
    ]
    inline = re.search(r': (%\S+ = ".*)', error)
    printed = [op for op in (echoed, *current, inline and parse_op([inline[1]])) if op]
    own = [op for op in printed if not echoed or op.name == echoed.name]
    yield from (op for op in own if op.is_whole)
    yield from calls
    yield from (op for op in own if not op.is_whole)
    if echoed and not echoed.input_types:  # its signature follows its regions, which are not echoed
        yield _typed_by_caller(echoed, calls[0].inputs if calls else _main(below)[0])
    yield from (op for op in printed if op not in own)


def _calls(below: list[str]) -> Iterator[Op]:
    """Innermost first."""
    for line in below:
        if re.match(r"\s*%\S+ = (?:func\.)?call @", line) and (
            op := parse_op([line.replace("= call", "= func.call")])
        ):
            yield op


def _main(lines: list[str]) -> tuple[list[Tensor], list[Tensor]]:
    """The types that it takes and returns, if it is echoed."""
    line = next((line for line in lines if "func.func" in line and "@main(" in line), "")
    taken, _, returned = line.rpartition(" -> ")
    return tensors(taken), tensors(returned)


def _typed_by_caller(op: Op, arguments: list[Tensor]) -> Op:
    """With the types of its first operands, as far as those are arguments of its function."""
    named = {f"%arg{n}": tensor for n, tensor in enumerate(arguments)}
    count = next((n for n, operand in enumerate(op.operands) if operand not in named), len(op.operands))
    inputs = [named[operand] for operand in op.operands[:count]]
    return replace(op, inputs=inputs, input_types=[tensor.mlir for tensor in inputs])


def _as_used(op: Op, lines: list[str]) -> Op:
    """Of several results, the one that main returns: a compiler treats the op differently by what is used."""
    returned = _main(lines)[1]
    is_one_of_them = len(op.outputs) > 1 and len(returned) == 1 and returned[0] in op.outputs
    return replace(op, used=op.outputs.index(returned[0])) if is_one_of_them else op
