"""Which op in a log's IR the failure belongs to."""

import re
from dataclasses import replace
from typing import NamedTuple

from opspec.core.failure import Kind
from opspec.sources.logs.failure import Found
from opspec.sources.logs.log import Log
from opspec.sources.logs.ops import PLUMBING, Module, Op, parse_op, tensors

_MOST_IR = 24 << 20
_EXECUTING = b"Executing operation:"
# What an op of StableHLO is called further down.
_LOWERED = {"conv": "convolution", "matmul": "dot_general", "linear": "dot_general", "pool": "reduce_window"}


class Culprit(NamedTuple):
    op: Op
    module: Module  # that it stands in, as far as the log prints it
    alike: int = 1  # how many ops the log's words fit


def culprits(log: Log, found: Found) -> list[Culprit]:
    """The same op in each form that the log has it in, StableHLO first."""
    stablehlo, ttir = _module(log, found, b"shlo_frontend", b"shlo"), _module(log, found, b"ttir")
    direct = _executing(log, found) or _quoted(found.lines)
    if direct and direct.name.startswith(("stablehlo", "chlo", "mhlo")):
        return [Culprit(_as_used(direct, found.lines), Module())]
    errors = (line for line in reversed(found.lines) if "error: " in line and 'loc("' in line[:200])
    location = direct.location if direct else next((line.split('"')[1] for line in errors), "")
    named = (
        direct.kind
        if direct
        else "".join(re.findall(r"\b(?:ttir|ttnn|stablehlo)\.(\w+)", found.failure.text)[:1])
    )
    traced = [
        c for module in (stablehlo, ttir) if (c := _look_up(module, location, named, found.failure.text))
    ]
    if direct:  # where several ops fit, the one that ran is surer
        return sorted([*traced, Culprit(direct, Module())], key=lambda culprit: culprit.alike > 1)
    return traced


def _module(log: Log, found: Found, *stages: bytes) -> Module:
    at = log.last(tuple(b"MLIR Module %s:" % stage for stage in stages), found.at)
    if at is None or log.last((b"MLIR Module vhlo:",), found.at, within=found.at - at):
        return Module()  # a later graph has begun, so this one did not fail
    return Module.parse(log.lines(at, min(at + _MOST_IR, found.at), until=b"END OF MLIR MODULE"))


def _executing(log: Log, found: Found) -> Op | None:
    at = log.last((_EXECUTING,), found.at)
    if (
        at is None
        or found.failure.kind is Kind.VALUES
        or log.last((b"MLIR Module ",), found.at, within=found.at - at)
    ):
        return None
    return parse_op(log.lines(at + len(_EXECUTING), min(at + (1 << 16), log.size))[:1])


def _quoted(lines: list[str]) -> Op | None:
    """MLIR echoes the source line below an error, or prints the op in a note."""
    for n, line in enumerate(lines):
        if ": error: " in line:
            notes = (more.partition("see current operation: ")[2] for more in lines[n + 1 : n + 12])
            ops = (parse_op([text]) for text in (*lines[n + 1 : n + 2], *notes))
            if op := next((op for op in ops if op and op.results and op.inputs), None):
                return op
    return None


def _as_used(op: Op, lines: list[str]) -> Op:
    """Of several results, the one that main returns: a compiler treats the op differently by what is used."""
    returned = (
        tensors(line.rpartition(" -> ")[2]) for line in lines if "func.func" in line and "@main(" in line
    )
    only = next((types[0] for types in returned if len(types) == 1), None)
    return replace(op, used=op.outputs.index(only)) if len(op.outputs) > 1 and only in op.outputs else op


def _look_up(module: Module, location: str, named: str, error: str) -> Culprit | None:
    kinds = {named, *(kind for word, kind in _LOWERED.items() if word in named)}
    ops = [op for op in module.ops if op.kind not in PLUMBING or op.kind in kinds]
    placed = [
        op
        for op in ops
        if op.location and location.startswith(op.location) and not location[len(op.location) :][:1].isdigit()
    ]
    candidates = [op for op in placed or ops if op.kind in kinds] or placed or (ops if len(ops) == 1 else [])
    if not candidates:
        return None
    numbers = set(map(int, re.findall(r"\d+", error)))

    def fit(op: Op) -> int:
        return len(
            numbers.intersection(
                size for tensor in (*op.inputs, *op.outputs) for size in tensor.shape if size > 1
            )
        )

    best = max(candidates, key=fit)
    alike = {(op.kind, str(op.inputs)) for op in candidates if fit(op) == fit(best)}
    return Culprit(best, module, len(alike))
