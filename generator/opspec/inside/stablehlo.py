"""What the work on MLIR shares: parsing and printing with MLIR's own code, and the function main."""

import contextlib
import functools
import re
from collections.abc import Iterator
from typing import Any

from jax._src.interpreters.mlir import make_ir_context
from jaxlib.mlir import ir, passmanager
from jaxlib.mlir.dialects import mhlo, stablehlo

_DTYPES = {"i1": "bool", "bf16": "bfloat16", "f8E4M3FN": "float8_e4m3fn", "f8E5M2": "float8_e5m2"}
_DTYPES |= {"complex<f32>": "complex64", "complex<f64>": "complex128"}
_INTEGERS = {"i": "int", "si": "int", "ui": "uint"}
_DTYPES |= {f"{s}{bits}": f"{n}{bits}" for s, n in _INTEGERS.items() for bits in (8, 16, 32, 64)}
_DTYPES |= {f"f{bits}": f"float{bits}" for bits in (16, 32, 64)}
_NO_PLACE = re.compile(r' loc\((?:unknown|"-":\d+:\d+)\)')
# Those of a file in a location: up to site-packages if it is in there, else all of an absolute path's.
_FOLDERS = re.compile(r'(?<=")(?:[^"\n]*-packages/|/(?:[^"\n]*/)?)(?=[^"\n]*":\d+:\d)')


@functools.cache
def _context() -> Any:
    mhlo.register_mhlo_passes()
    stablehlo.register_stablehlo_passes()
    context = make_ir_context()
    mhlo.register_mhlo_dialect(context)
    context.allow_unregistered_dialects = True  # Tenstorrent's
    return context


@contextlib.contextmanager
def parsed(text: str | bytes) -> Iterator[Any]:
    with _context(), ir.Location.unknown():
        yield ir.Module.parse(text)


def printed(module: Any, elsewhere: str = "") -> str:
    """With the locations that name a module or a line. `elsewhere` is put in place of the others."""
    text = module.operation.get_asm(enable_debug_info=True, use_local_scope=True)
    return _FOLDERS.sub("", _NO_PLACE.sub(lambda _: elsewhere, text)).rstrip() + "\n"


def run_passes(module: Any, pipeline: str) -> None:
    passmanager.PassManager.parse(f"builtin.module({pipeline})").run(module.operation)


def functions(module: Any) -> list[Any]:
    return [op for op in module.body.operations if op.operation.name == "func.func"]


def main_of(module: Any) -> Any:
    return next(op for op in functions(module) if op.attributes["sym_name"].value == "main")


def body_of(module: Any) -> Any:
    return main_of(module).regions[0].blocks[0]


def inline_calls(module: Any) -> None:
    """Those in main itself. jaxlib's inliner pass leaves func.call alone."""
    callees = {op.attributes["sym_name"].value: op for op in functions(module)}
    while calls := [op for op in body_of(module).operations if op.operation.name == "func.call"]:
        for call in calls:
            with ir.InsertionPoint(call):
                copy = callees[call.attributes["callee"].value].operation.clone()
            block = copy.regions[0].blocks[0]
            for argument, operand in zip(block.arguments, call.operands, strict=True):
                argument.replace_all_uses_with(operand)
            *ops, end = block.operations
            for op in ops:
                op.move_before(call)
            for result, value in zip(call.results, end.operands, strict=True):
                result.replace_all_uses_with(value)
            call.erase()
            copy.erase()
    run_passes(module, "symbol-dce")


def update_signature(module: Any) -> None:
    """Makes main's type that of its arguments and of what it returns."""
    block = body_of(module)
    returned = list(block.operations)[-1].operands
    signature = ir.FunctionType.get([a.type for a in block.arguments], [value.type for value in returned])
    main_of(module).attributes["function_type"] = ir.TypeAttr.get(signature)


def describe(module: Any) -> dict[str, Any]:
    types = [argument.type for argument in body_of(module).arguments]
    for type_ in types:
        if not isinstance(type_, ir.RankedTensorType):
            raise ValueError(f"main takes a {type_}; for a tuple, set op.flatten_tuples: true")
        if not type_.has_static_shape or str(type_.element_type) not in _DTYPES:
            raise ValueError(f"main takes a {type_}; only static shapes of the usual dtypes can be run")
    return {"mlir": printed(module), "arguments": [(t.shape, _DTYPES[str(t.element_type)]) for t in types]}


def ops_in(module: Any) -> list[Any]:
    """At any depth."""
    found: list[Any] = []
    module.operation.walk(lambda op: found.append(op) or ir.WalkResult.ADVANCE)  # type: ignore[func-returns-value]
    return found


def uses(module: Any, dialect: str) -> bool:
    return any(op.name.startswith(f"{dialect}.") for op in ops_in(module))


def from_hlo(text: str) -> str:
    from jax.extend.mlir import hlo_to_stablehlo
    from jaxlib import _jax

    try:
        from jaxlib._hlo import hlo_module_from_text
    except ImportError:  # it moved in jaxlib 0.10
        hlo_module_from_text = _jax.hlo_module_from_text
    with parsed(hlo_to_stablehlo(hlo_module_from_text(text).as_serialized_hlo_module_proto())) as module:
        return str(module)
