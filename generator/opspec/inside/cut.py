"""Reads an MLIR module as a list of steps, and builds a module from some of them.

A value is named by its place: `arg0` is an argument of main, and `3.0` the first result of step 3.
"""

import re
from typing import Any

from jaxlib.mlir import ir

from .stablehlo import body_of, describe, inline_calls, main_of, parsed, update_signature


def _steps(module: Any) -> tuple[list[Any], dict[Any, str]]:
    """The ops of main that depend on an argument, and the name of each value that they can read.

    Constants are no steps: they stay with whatever uses them.
    """
    inline_calls(module)
    block = body_of(module)
    names = {argument: f"arg{n}" for n, argument in enumerate(block.arguments)}
    steps: list[Any] = []
    for op in list(block.operations)[:-1]:
        if any(operand in names for operand in _operands(op.operation)) or op.regions:
            names.update({result: f"{len(steps)}.{n}" for n, result in enumerate(op.results)})
            steps.append(op.operation)
    return steps, names


def _operands(op: Any) -> list[Any]:
    """Its own, and those of the ops inside it, which may read values from outside."""
    inner = (each for region in op.regions for block in region.blocks for each in block.operations)
    return [*op.operands, *(operand for each in inner for operand in _operands(each.operation))]


def read(text: str) -> dict[str, Any]:
    with parsed(text) as module:
        steps, names = _steps(module)
        return {
            "steps": [_described(op, names) for op in steps],
            "results": [names[v] for v in list(body_of(module).operations)[-1].operands if v in names],
            "types": {name: str(value.type) for value, name in names.items()},
        }


def _described(op: Any, names: dict[Any, str]) -> dict[str, Any]:
    constants = [str(operand.owner).partition(" = ")[2] for operand in op.operands if operand not in names]
    return {
        "op": op.name,
        "text": re.sub(r"%[\w#]+", "%", " ".join([op.get_asm(use_local_scope=True), *constants])),
        "reads": list(dict.fromkeys(names[operand] for operand in _operands(op) if operand in names)),
        "writes": [names[result] for result in op.results],
        "location": str(op.location),
    }


def build(
    text: str, inputs: dict[str, str], reads: dict[str, list[str]], results: list[str]
) -> dict[str, Any] | None:
    """None if the new module is not valid.

    `inputs` names each new argument, with the value whose type it has. `reads` has the number of each
    step to keep, with the values or arguments that it is to read.
    """
    with parsed(text) as module:
        steps, names = _steps(module)
        block, values = body_of(module), {name: value for value, name in names.items()}
        count = len(block.arguments)
        old_reads = {n: _described(steps[int(n)], names)["reads"] for n in reads}
        types = {name: values[like].type for name, like in inputs.items()}
        now = values | {
            name: block.add_argument(type_, ir.Location.unknown()) for name, type_ in types.items()
        }
        for n, wanted in reads.items():
            _rewire(
                steps[int(n)], {values[old]: now[new] for old, new in zip(old_reads[n], wanted, strict=True)}
            )
        end = list(block.operations)[-1]
        with ir.InsertionPoint(end):
            ir.Operation.create("func.return", operands=[now[name] for name in results])
        end.erase()
        kept = [steps[int(n)] for n in reads]
        for op in reversed(list(block.operations)[:-1]):
            if op.operation not in kept and not any(list(result.uses) for result in op.results):
                op.erase()
        for place in reversed(range(count)):
            block.erase_argument(place)
        _keep_argument_attributes(main_of(module), list(inputs.values()))
        update_signature(module)
        try:
            module.operation.verify()
            return describe(module)
        except (ir.MLIRError, ValueError):
            return None


def _keep_argument_attributes(main: Any, arguments: list[str]) -> None:
    """They say which arguments are weights, and a compiler treats those differently."""
    if "res_attrs" in main.attributes:
        del main.attributes["res_attrs"]
    if "arg_attrs" in main.attributes:
        old = {f"arg{n}": each for n, each in enumerate(ir.ArrayAttr(main.attributes["arg_attrs"]))}
        main.attributes["arg_attrs"] = ir.ArrayAttr.get(
            [old.get(name, ir.DictAttr.get({})) for name in arguments]
        )


def _rewire(op: Any, values: dict[Any, Any]) -> None:
    for n, operand in enumerate(op.operands):
        if operand in values:
            op.operands[n] = values[operand]
    for inner in (each for region in op.regions for block in region.blocks for each in block.operations):
        _rewire(inner.operation, values)


def in_generic_form(text: str) -> str:
    """Every op with its attributes by name, so that they can be edited as text."""
    with parsed(text) as module:
        inline_calls(module)
        return str(module.operation.get_asm(print_generic_op_form=True))
