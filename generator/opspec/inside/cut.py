"""Cuts a StableHLO module down to some of its ops."""

from typing import Any

from jaxlib.mlir import ir

from .stablehlo import body_of, describe, inline_calls, main_of, parsed, update_signature


def _steps(module: Any) -> list[Any]:
    """The ops of main that depend on an argument. Constants stay with whatever uses them."""
    inline_calls(module)
    block = body_of(module)
    varying, steps = set(block.arguments), []
    for op in list(block.operations)[:-1]:
        if any(operand in varying for operand in op.operands) or op.regions:
            varying.update(op.results)
            steps.append(op.operation)
    return steps


def count(text: str) -> int:
    with parsed(text) as module:
        return len(_steps(module))


def keep(text: str, kept: list[int]) -> dict[str, Any] | None:
    """What a dropped op gave becomes an argument, and what it took becomes a result."""
    with parsed(text) as module:
        steps, block = _steps(module), body_of(module)
        end = list(block.operations)[-1]
        chosen = [steps[n] for n in kept]
        outputs = [
            r for op in chosen for r in op.results if any(use.owner.operation not in chosen for use in r.uses)
        ]
        with ir.InsertionPoint(end):
            ir.Operation.create("func.return", operands=outputs or list(chosen[-1].results))
        end.erase()
        origins: list[int | None] = list(range(len(block.arguments)))
        for op in reversed(steps):
            if op not in chosen:
                for result in (result for result in op.results if list(result.uses)):
                    result.replace_all_uses_with(block.add_argument(result.type, ir.Location.unknown()))
                    origins.append(None)
                op.erase()
        for op in reversed(list(block.operations)[:-1]):
            if not any(list(result.uses) for result in op.results) and op.operation not in chosen:
                op.erase()
        for n in reversed(range(len(origins))):
            if not list(block.arguments[n].uses):
                block.erase_argument(n)
                del origins[n]
        for name in ("arg_attrs", "res_attrs"):
            if name in main_of(module).attributes:
                del main_of(module).attributes[name]
        update_signature(module)
        try:
            module.operation.verify()
            return {**describe(module), "origins": origins}
        except (ir.MLIRError, ValueError):  # a tuple or a token would have to be an argument
            return None
