"""Gives a StableHLO module other argument shapes, with MLIR's shape inference and verifier."""

import math
from typing import Any

from jaxlib.mlir import ir

from .stablehlo import body_of, inline_calls, parsed, printed, run_passes, update_signature, uses

# Nothing infers their result: its sizes follow those of the same value elsewhere in the module.
_STATED = ("broadcast_in_dim", "reshape", "constant", "iota")
_SIZE_ATTRIBUTES = ("limit_indices", "slice_sizes", "fft_length", "window_dimensions")

Sizes = dict[Any, Any]  # what each old size has become, and each old shape as a whole


def reshape(text: str, shapes: list[list[int]]) -> str | None:
    """None if the module does not verify at these shapes."""
    with parsed(text) as module:
        if [argument.type.shape for argument in body_of(module).arguments] == shapes:
            return text
        if uses(module, "ttir"):  # jaxlib can neither infer nor verify its shapes
            return None
    sizes: Sizes = {}
    # A bias is broadcast before the convolution that says to which size, so the second pass knows more.
    for _ in range(2):
        with parsed(text) as module:
            inline_calls(module)
            block = body_of(module)
            for argument, shape in zip(block.arguments, shapes, strict=True):
                _retype(argument, shape, sizes)
            for op in block.operations:
                _follow(op.operation, sizes)
            update_signature(module)
            if _verifies(module.operation):
                return printed(module)
    return None


def _retype(value: Any, shape: list[int], sizes: Sizes) -> None:
    for old, new in zip(value.type.shape, shape, strict=True):
        if old > 1 and sizes.get(old, old) == old:
            sizes[old] = new
    sizes[tuple(value.type.shape)] = shape
    value.set_type(ir.RankedTensorType.get(shape, value.type.element_type))


def _verifies(op: Any) -> bool:
    try:
        return bool(op.verify())
    except ir.MLIRError:
        return False


def _follow(op: Any, sizes: Sizes) -> None:
    if op.name == "stablehlo.tuple":
        op.result.set_type(ir.TupleType.get_tuple([operand.type for operand in op.operands]))
    results = [result for result in op.results if isinstance(result.type, ir.RankedTensorType)]
    old = [result.type for result in results]
    kind = op.name.rpartition(".")[2]
    for result, type_ in zip(results, old, strict=True):
        shape = _stated_shape(op, kind, type_.shape, sizes)
        result.set_type(ir.RankedTensorType.get(shape, type_.element_type))
    if kind == "constant" and op.result.type != old[0]:
        value = ir.DenseElementsAttr(op.attributes["value"])
        if value.is_splat:
            op.attributes["value"] = ir.DenseElementsAttr.get_splat(op.result.type, value.get_splat_value())
    if kind in _STATED:
        return
    for name in _SIZE_ATTRIBUTES:
        if name in op.attributes and (name != "window_dimensions" or not _verifies(op)):
            op.attributes[name] = ir.DenseI64ArrayAttr.get(
                [sizes.get(size, size) for size in op.attributes[name]]
            )
    if results and not _verifies(op) and (inferred := _infer(op)):
        for result, type_, shape in zip(results, old, inferred, strict=False):
            result.set_type(type_)
            _retype(result, shape, sizes)


def _stated_shape(op: Any, kind: str, old: list[int], sizes: Sizes) -> list[int]:
    shape = list(sizes.get(tuple(old)) or [sizes.get(size, size) for size in old])
    if kind == "broadcast_in_dim":
        for size, axis in zip(op.operands[0].type.shape, op.attributes["broadcast_dimensions"], strict=True):
            shape[axis] = size if size != 1 else shape[axis]
    if kind == "reshape" and math.prod(shape) != (count := math.prod(op.operands[0].type.shape)):
        # A size that is a product of others takes up the difference.
        for axis in sorted(range(len(old)), key=lambda n: (old[n] in sizes, -old[n])):
            rest = math.prod(shape[:axis] + shape[axis + 1 :])
            if old[axis] > 1 and rest and count % rest == 0:
                shape[axis] = count // rest
                sizes.setdefault(old[axis], shape[axis])
                break
    return shape


def _infer(op: Any) -> list[list[int]] | None:
    """StableHLO's refinement pass, on a copy of the op alone whose result sizes are left open."""
    unknown = ir.ShapedType.get_dynamic_size()
    open_ = [ir.RankedTensorType.get([unknown] * r.type.rank, r.type.element_type) for r in op.results]
    arguments = ", ".join(f"%a{n}: {operand.type}" for n, operand in enumerate(op.operands))
    with parsed(f"func.func @main({arguments}) {{ return }}") as module:
        block = body_of(module)
        block.operations[0].erase()
        with ir.InsertionPoint(block):
            copy = op.clone()
            ir.Operation.create("func.return", operands=list(copy.results))
        for n, argument in enumerate(block.arguments):
            copy.operands[n] = argument
        for result, type_ in zip(copy.results, open_, strict=True):
            result.set_type(type_)
        update_signature(module)
        try:
            run_passes(module, "stablehlo-refine-shapes")
        except ir.MLIRError:
            return None
        types = [value.type for value in list(body_of(module).operations)[-1].operands]
        return [type_.shape for type_ in types] if all(type_.has_static_shape for type_ in types) else None
