"""Makes StableHLO into what tt-xla's own front ends hand to the plugin: with roles, and sharded by Shardy."""

import math
import re
from typing import Any

from jaxlib.mlir import ir
from jaxlib.mlir.dialects import stablehlo

from .stablehlo import body_of, describe, main_of, ops_in, parsed, printed
from .tt_dumps import NAME, ROLE, attributes_of, set_attributes

Partition = list[Any]  # for each dimension: the axis of the mesh that splits it, a list of them, or None


def for_plugin(
    text: str,
    roles: list[tuple[int, str, str]],
    mesh: dict[str, int],
    shardings: dict[str, Partition],
    output_sharding: Partition | None,
    location: str,
) -> dict[str, Any]:
    """`shardings` are by the name of an input. `location` is for the ops that have none."""
    with parsed(text) as module:
        if mesh and "sdy.mesh" not in text:  # jax has sharded its own
            by_place = {
                place: shardings[name] for place, name, role in roles if role == "input" and name in shardings
            }
            _shard(module, mesh, by_place, output_sharding)
        _mark_arguments(module, roles)
        arguments = describe(module)["arguments"]
        return {"mlir": printed(module, location), "arguments": arguments, "chips": _chips(module)}


def _chips(module: Any) -> int:
    meshes = [str(op.attributes["mesh"]) for op in module.body.operations if op.operation.name == "sdy.mesh"]
    sizes = [math.prod(map(int, re.findall(r'"=(\d+)', mesh))) for mesh in meshes]
    attributes = module.operation.attributes
    return max(
        [*sizes, attributes["mhlo.num_partitions"].value if "mhlo.num_partitions" in attributes else 1]
    )


def _mark_arguments(module: Any, roles: list[tuple[int, str, str]]) -> None:
    """Says which arguments are parameters, and names them, with the custom call that tt-xla uses."""
    block = body_of(module)
    entries = attributes_of(main_of(module), "arg_attrs", len(block.arguments))
    with ir.InsertionPoint.at_block_begin(block):
        for place, name, role in sorted(roles):
            argument = block.arguments[place]
            users = [(use.owner, use.operand_number) for use in argument.uses]
            mark = stablehlo.CustomCallOp([argument.type], [argument], "tt.mark_argument")
            marks = {  # a dump knows its own
                "ttcore.argument_type": entries[place].pop(ROLE, ir.StringAttr.get(role)),
                "ttir.name": entries[place].pop(NAME, ir.StringAttr.get(name)),
            }
            mark.attributes["mhlo.frontend_attributes"] = ir.DictAttr.get(marks)
            for user, operand in users:
                user.operands[operand] = mark.result
    set_attributes(main_of(module), "arg_attrs", entries)


def _shard(
    module: Any, mesh: dict[str, int], by_place: dict[int, Partition], output: Partition | None
) -> None:
    """Tenstorrent's fork of torch_xla writes Shardy. The stock one writes XLA's older form, or nothing."""
    axes = ", ".join(f'"{name}"={size}' for name, size in mesh.items())
    with ir.InsertionPoint.at_block_begin(module.body):
        attributes = {
            "sym_name": ir.StringAttr.get("mesh"),
            "mesh": ir.Attribute.parse(f"#sdy.mesh<[{axes}]>"),
        }
        ir.Operation.create("sdy.mesh", attributes=attributes)
    main, block = main_of(module), body_of(module)
    results = list(block.operations)[-1].operands
    for which, values, given in (
        ("arg_attrs", block.arguments, by_place),
        ("res_attrs", results, {0: output}),
    ):
        entries = attributes_of(main, which, len(values))
        for place, (entry, value) in enumerate(zip(entries, values, strict=True)):
            older = entry.pop("mhlo.sharding", None)
            partition = given.get(place) if older is None else _partition(older.value, mesh)
            if partition is not None or which == "arg_attrs":
                entry["sdy.sharding"] = _sharding(partition or [], value.type.rank)
        set_attributes(main, which, entries)
    for op in ops_in(module):
        if "mhlo.sharding" in op.attributes:
            _constrain(op, _partition(op.attributes["mhlo.sharding"].value, mesh))


def _constrain(op: Any, partition: Partition) -> None:
    del op.attributes["mhlo.sharding"]
    if op.name == "stablehlo.custom_call" and op.attributes["call_target_name"].value == "Sharding":
        with ir.InsertionPoint(op):
            sharding = {"sharding": _sharding(partition, op.result.type.rank)}
            constraint = ir.Operation.create(
                "sdy.sharding_constraint", [op.result.type], [op.operands[0]], sharding
            )
        op.result.replace_all_uses_with(constraint.result)
        op.erase()


def _partition(older: str, mesh: dict[str, int]) -> Partition:
    """From a text such as {devices=[1,2]0,1}."""
    from jax._src.sharding_impls import parse_flatten_op_sharding
    from jax.sharding import AbstractMesh
    from jaxlib.xla_client import HloSharding

    abstract = AbstractMesh(tuple(mesh.values()), tuple(mesh))
    return list(parse_flatten_op_sharding(HloSharding.from_string(older), abstract)[0])


def _sharding(partition: Partition, rank: int) -> Any:
    parts = [[part] if isinstance(part, str) else part or [] for part in [*partition, *[None] * rank][:rank]]
    dimensions = ", ".join("{" + ", ".join(f'"{axis}"' for axis in part) + "}" for part in parts)
    return ir.Attribute.parse(f"#sdy.sharding<@mesh, [{dimensions}]>")
