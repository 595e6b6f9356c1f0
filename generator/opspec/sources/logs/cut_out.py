"""One op of a log as a module of its own."""

import re

from opspec.sources.logs.ops import VALUE, Op

# A custom call runs whatever is registered under its name, so only those that just compute are cut out.
_PURE_CALL = re.compile(
    r'custom_call(?: @|"\([^()]*\) <?\{(?:\w+ = (?:""|[\w :]+), )*call_target_name = ")'
    r'(?:(?:mhlo|chlo|stablehlo)\.\w+|lapack_\w+_ffi|Resize\w+|(?:Approx)?TopK|Qr|Eigh|LuDecomposition)[("]'
)
_ONLY_COMPUTES = re.compile(r"(?:stablehlo|chlo|mhlo)\.(?!infeed|outfeed|send|recv)\w+")
_OP_NAME = re.compile(r'^\s*(?:%[^=\n]*= )?"?([a-z_]+\.[\w.]+|call\b)', re.MULTILINE)
_MOST_CONSTANT = 2000  # characters; a longer one is a weight, for which random values do


def cut_out(op: Op) -> str | None:
    """None unless the log has all of the op, and the op only computes."""
    names = _OP_NAME.findall(op.text)
    if not (op.is_whole and op.output_types and all(map(_ONLY_COMPUTES.fullmatch, names))):
        return None
    if op.text.count("custom_call") != len(_PURE_CALL.findall(op.text)):
        return None
    arguments = dict(zip(op.operands, op.input_types, strict=False))
    # A region may use values from around the op too.
    own = {*op.results, *_defined_in(op)}
    arguments |= {
        value: op.around[value] for value in VALUE.findall(op.text) if value in op.around.keys() - own
    }
    # Compilers ask that some operands be constants, as the value that a reduction starts from.
    constants = {value: op.earlier[value].text for value in arguments if _is_constant(op.earlier.get(value))}
    if constants.keys() == arguments.keys():
        constants = {}
    listed = ", ".join(f"{value}: {type_}" for value, type_ in arguments.items() if value not in constants)
    types = ", ".join(op.output_types)
    body = "\n  ".join([*constants.values(), op.text, f"return {', '.join(op.results)} : {types}"])
    text = f"func.func @main({listed}) -> ({types}) {{\n  {body}\n}}\n"
    # An argument's name cannot be a bare number or one result of several.
    renamed = {value: "%in_" + re.sub(r"\W", "_", value[1:]) for value in arguments if value not in constants}
    return VALUE.sub(lambda value: renamed.get(value[0], value[0]), text)


def _defined_in(op: Op) -> list[str]:
    return re.findall(rf"({VALUE.pattern})(?:: | = )", op.text.partition("\n")[2])


def _is_constant(op: Op | None) -> bool:
    if not op or not _ONLY_COMPUTES.fullmatch(op.name) or op.kind not in ("constant", "iota"):
        return False
    return len(op.text) < _MOST_CONSTANT and not re.search(r"elided|dense_resource", op.text)
