"""Reads the user's IR, in whichever form, as a plain module with a function main."""

import re
from typing import Any

from jaxlib.mlir import ir

from . import tt_dumps
from .stablehlo import describe, from_hlo, functions, parsed, run_passes, uses


def read(text: str, flatten: bool) -> dict[str, Any]:
    """StableHLO or TTIR, and the arguments of its main; or an error."""
    try:
        is_hlo = any(line.startswith(("HloModule", "ENTRY")) for line in map(str.lstrip, text.splitlines()))
        with parsed(from_hlo(text) if is_hlo else tt_dumps.plain_text(text)) as module:
            _refuse_unknown_ops(module)
            _ensure_main(module)
            if not uses(module, "ttir"):
                tt_dumps.keep_only_roles(module)
            if flatten:
                run_passes(
                    module, "stablehlo-legalize-to-hlo,expand-hlo-tuples{entry-function=main},canonicalize"
                )
            if uses(module, "mhlo"):
                run_passes(module, "hlo-legalize-to-stablehlo")
            return describe(module)
    except (ir.MLIRError, ValueError, RuntimeError) as error:
        return {"error": " ".join(str(error).split())[:600]}


def _refuse_unknown_ops(module: Any) -> None:
    """The parser lets any dialect through, for the sake of TTIR. A compiler would fail on a misspelt one."""
    if not uses(module, "ttir"):
        for name in re.findall(r'"(\w+\.[\w.]+)"\(%?[\w%#, ]*\)[^\n]* : \(', str(module)):
            if not module.context.is_registered_operation(name):
                raise ValueError(f"{name} is not an op of StableHLO or TTIR")


def _ensure_main(module: Any) -> None:
    """A file of several test cases gets a main that calls each, so that it can be cut like any other."""
    defined = [function for function in functions(module) if len(function.regions[0].blocks)]
    if any(function.attributes["sym_name"].value == "main" for function in defined):
        return
    called = set(re.findall(r"call @([\w.$]+)", str(module)))
    entries = [function for function in defined if function.attributes["sym_name"].value not in called]
    if not entries:
        raise ValueError("it has no function main")
    if len(entries) == 1:
        entries[0].attributes["sym_name"] = ir.StringAttr.get("main")
        return
    types = [ir.FunctionType(function.attributes["function_type"].value) for function in entries]
    whole = ir.FunctionType.get(
        [t for one in types for t in one.inputs], [t for one in types for t in one.results]
    )
    with ir.InsertionPoint(module.body):
        attributes = {"sym_name": ir.StringAttr.get("main"), "function_type": ir.TypeAttr.get(whole)}
        block = (
            ir.Operation.create("func.func", attributes=attributes, regions=1)
            .regions[0]
            .blocks.append(*whole.inputs)
        )
    arguments, results = iter(block.arguments), []
    with ir.InsertionPoint(block):
        for function, one in zip(entries, types, strict=True):
            function.attributes["sym_visibility"] = ir.StringAttr.get("private")
            callee = {"callee": ir.FlatSymbolRefAttr.get(function.attributes["sym_name"].value)}
            results += ir.Operation.create(
                "func.call", one.results, [next(arguments) for _ in one.inputs], callee
            ).results
        ir.Operation.create("func.return", operands=results)
