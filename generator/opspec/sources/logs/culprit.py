"""Which op in a log's IR the failure belongs to."""

import re
from typing import NamedTuple

from opspec.core.failure import Kind
from opspec.sources.logs.failure import Found
from opspec.sources.logs.log import Log
from opspec.sources.logs.ops import PLUMBING, Module, Op, location_in, parse_op
from opspec.sources.logs.quoted import quoted_ops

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
    executing = _executing(log, found)
    quoted = [] if executing else quoted_ops(found.lines)
    if portable := [op for op in quoted if op.name.startswith(("stablehlo", "chlo", "mhlo", "func.call"))]:
        return [Culprit(op, Module()) for op in portable]
    direct = executing or next(iter(quoted), None)
    errors = (line for line in reversed(found.lines) if "error: " in line and "loc(" in line[:200])
    location = direct.location if direct else location_in(next(errors, "").partition("error: ")[0])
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
