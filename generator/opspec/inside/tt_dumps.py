"""Turns the dumps of tt-xla and the files of tt-mlir into MLIR that jaxlib can work on.

Of what Tenstorrent adds to StableHLO only the role of each argument stays: whether it is an input, a
parameter or a constant, and its name. The compiler folds what depends on no input, so roles matter.
"""

import re
from typing import Any

from jaxlib.mlir import ir
from jaxlib.mlir.dialects import stablehlo

from .stablehlo import body_of, main_of, ops_in, parsed, printed

ROLE, NAME = "tt.role", "tt.name"  # attributes of main's arguments that hold plain strings


def plain_text(text: str) -> str:
    """Any other text stays as it is."""
    if re.search(r'"ttnn\.\w+"\(', text):
        raise ValueError("it is TTNN, which the compiler puts out; give the ttir dump or an earlier one")
    if "vhlo.func_v1" in text:
        with parsed("") as empty:  # for its context
            return printed(stablehlo.deserialize_portable_artifact(empty.context, text.encode()))
    # jaxlib parses an op of a dialect that it does not know only in generic form.
    text = re.sub(r"= ttir\.empty\(\)( \{.*?\})? : ", r'= "ttir.empty"()\1 : () -> ', text)
    if "ttcore.device_module" not in text:
        return text
    # ttmlir-opt puts this wrapper back by itself. It is written like a module.
    with parsed(re.sub(r"ttcore\.(?:device|cpu)_module \{", "builtin.module {", text)) as module:
        holders = [op.parent for op in ops_in(module) if op.name == "func.func"]
        return printed(holders[0] if holders else module)


def keep_only_roles(module: Any) -> None:
    """Puts the roles on main's arguments, wherever the dump had them, and drops Tenstorrent's attributes."""
    main, arguments = main_of(module), list(body_of(module).arguments)
    entries = attributes_of(main, "arg_attrs", len(arguments))
    for op in ops_in(module):
        if (
            op.name == "stablehlo.custom_call"
            and op.attributes["call_target_name"].value == "tt.mark_argument"
        ):
            if op.operands[0] in arguments:
                entries[arguments.index(op.operands[0])] |= _as_dict(
                    op.attributes["mhlo.frontend_attributes"]
                )
            op.result.replace_all_uses_with(op.operands[0])
            op.erase()
    for entry in entries:
        if role := re.search("input|parameter|constant", str(entry.get("ttcore.argument_type", ""))):
            entry |= {ROLE: ir.StringAttr.get(role[0])} | (
                {NAME: entry["ttir.name"]} if "ttir.name" in entry else {}
            )
    set_attributes(main, "arg_attrs", entries)
    for op in ops_in(module):
        for name in [op.attributes[n].name for n in range(len(op.attributes))]:
            if _is_tenstorrents(name):
                del op.attributes[name]
            elif name in ("arg_attrs", "res_attrs"):
                kept = [
                    {key: value for key, value in entry.items() if not _is_tenstorrents(key)}
                    for entry in attributes_of(op, name, 0)
                ]
                set_attributes(op, name, kept)


def attributes_of(function: Any, which: str, count: int) -> list[dict[str, Any]]:
    """`which` is arg_attrs or res_attrs, and `count` how many arguments or results there are."""
    if which not in function.attributes:
        return [{} for _ in range(count)]
    return [_as_dict(entry) for entry in function.attributes[which]]


def set_attributes(function: Any, which: str, entries: list[dict[str, Any]]) -> None:
    function.attributes[which] = ir.ArrayAttr.get([ir.DictAttr.get(entry) for entry in entries])


def _as_dict(attribute: Any) -> dict[str, Any]:
    entries = ir.DictAttr(attribute)
    return {entries[n].name: entries[n].attr for n in range(len(entries))}


def _is_tenstorrents(name: str) -> bool:
    return name.startswith(("ttcore.", "ttir."))
