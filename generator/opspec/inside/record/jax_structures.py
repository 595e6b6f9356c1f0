"""Equations that hold other jaxprs, or that speak of a mesh, as jax code.

Each writer adds the functions that it needs to the scope. It gives the code of the call, or None,
and whether that code gives a sequence. Only the equations inside those functions are checked by tracing.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import jax

from .jax_equations import opened
from .jax_spelling import source
from .listing import Step, sequence

if TYPE_CHECKING:
    from .jax_listing import Atom, Scope, Writer

Code = tuple[str | None, bool]


def _define(
    writer: Writer,
    scope: Scope,
    jaxpr: Any,
    closure: Sequence[Atom],
    groups: Sequence[int | None],
    returned: Callable[[list[str]], str] = sequence,
) -> str:
    """Adds a function, and gives its name. Each group is one parameter: a tuple of so many arrays, or one."""
    name, body, arguments, parameters = writer.listing.new_value(), list[Step](), list(closure), []
    for count in groups:
        parameters.append(parameter := writer.listing.new_value())
        numbers = [parameter] if count is None else [writer.listing.new_value() for _ in range(count)]
        body += [Step(f"${parameter}", numbers, unpacks=True)] if count else []
        arguments += map(writer.atom, numbers)
    results = writer.inline(jaxpr, arguments, replace(scope, steps=body))
    body.append(Step(f"return {returned([atom.code for atom in results])}"))
    scope.steps.append(Step(f"def ${name}({', '.join(f'${p}' for p in parameters)}):", body=body))
    return f"${name}"


def _tuple(atoms: Sequence[Atom]) -> str:
    return sequence(atom.code for atom in atoms)


def _scan(writer: Writer, equation: Any, atoms: list[Atom], scope: Scope) -> Code:
    p = equation.params
    if "ft_in" in p:  # newer releases give the three groups of operands as a tree
        start, carried, _ = map(len, p["ft_in"].unpack())
    else:
        start, carried = p["num_consts"], p["num_carry"]
    closure, state, scanned = atoms[:start], atoms[start : start + carried], atoms[start + carried :]

    def pair(codes: list[str]) -> str:
        return f"{sequence(codes[:carried])}, {sequence(codes[carried:])}"

    body = _define(writer, scope, p["jaxpr"], closure, [carried, len(scanned)], pair)
    usual = {"length": p["length"] if scanned else None, "reverse": False, "unroll": 1}
    options = "".join(f", {name}={p[name]}" for name, value in usual.items() if p[name] != value)
    return f"jax.tree.leaves(lax.scan({body}, {_tuple(state)}, {_tuple(scanned)}{options}))", True


def _while(writer: Writer, equation: Any, atoms: list[Atom], scope: Scope) -> Code:
    p = equation.params
    middle, start = p["cond_nconsts"], p["cond_nconsts"] + p["body_nconsts"]
    groups = [len(atoms) - start]
    if opened(p["cond_jaxpr"])[0].outvars[0].aval.shape:  # under vmap, each row goes on for its own time
        return None, True
    test = _define(writer, scope, p["cond_jaxpr"], atoms[:middle], groups, "".join)
    body = _define(writer, scope, p["body_jaxpr"], atoms[middle:start], groups)
    return f"lax.while_loop({test}, {body}, {_tuple(atoms[start:])})", True


def _cond(writer: Writer, equation: Any, atoms: list[Atom], scope: Scope) -> Code:
    branches = equation.params["branches"]
    index = atoms[0].code
    if platforms := equation.params.get("branches_platforms"):
        on_cpu = next(n for n, names in enumerate(platforms) if names is None or "cpu" in names)
        branches, index = [branches[on_cpu]], "0"
    functions = [_define(writer, scope, branch, atoms[1:], []) for branch in branches]
    return f"lax.switch({index}, {sequence(functions, '[]')})", True


def _platform_index(writer: Writer, equation: Any, atoms: list[Atom], scope: Scope) -> Code:
    return "np.int32(0)", False  # only a cond reads it, and `_cond` keeps one branch


def _reduce(writer: Writer, equation: Any, atoms: list[Atom], scope: Scope) -> Code:
    p, count = equation.params, len(atoms) // 2
    function = _define(writer, scope, p["jaxpr"], [], [count, count])
    keys = (
        "window_dimensions",
        "window_strides",
        "padding",
        "base_dilation",
        "window_dilation",
        "dimensions",
    )
    options = "".join(f", {key}={source(p[key])}" for key in keys if key in p)
    operands = f"{_tuple(atoms[:count])}, {_tuple(atoms[count:])}"
    return f"lax.{equation.primitive.name}({operands}, {function}{options})", True


def _linear_solve(writer: Writer, equation: Any, atoms: list[Atom], scope: Scope) -> Code:
    """The other jaxprs of this equation serve only its gradient."""
    lengths = equation.params["const_lengths"]
    start = lengths.matvec + lengths.vecmat
    operands = [*atoms[start : start + lengths.solve], *atoms[sum(lengths) :]]
    return _tuple(writer.inline(equation.params["jaxprs"].solve, operands, scope)), True


def _partition(spec: Any) -> str:
    parts = ("P.UNCONSTRAINED" if p is jax.sharding.PartitionSpec.UNCONSTRAINED else source(p) for p in spec)
    return f"P({', '.join(parts)})"


def _constraint(writer: Writer, equation: Any, atoms: list[Atom], scope: Scope) -> Code:
    sharding = equation.params.get("sharding") or equation.params["dst_sharding"]
    if not hasattr(sharding, "spec") or not sharding.mesh.axis_names:
        return atoms[0].code, False
    writer.meshes.append(sharding.mesh)
    return constrained(atoms[0].code, sharding), False


def constrained(code: str, sharding: Any) -> str:
    named = f"jax.sharding.NamedSharding(mesh, {_partition(sharding.spec)})"
    return f"lax.with_sharding_constraint({code}, {named})"


def _shard_map(writer: Writer, equation: Any, atoms: list[Atom], scope: Scope) -> Code:
    p = equation.params
    writer.meshes.append(p["mesh"])
    body = _define(writer, scope, p["jaxpr"], [], [None] * len(atoms))
    specs = ", ".join(f"{key}={sequence(map(_partition, p[key]))}" for key in ("in_specs", "out_specs"))
    manual = p.get("newly_manual_axes") or p.get("manual_axes") or p["mesh"].axis_names
    if set(manual) != set(p["mesh"].axis_names):
        specs += f", axis_names={sequence(map(source, sorted(manual)), '{}')}"
    arguments = ", ".join(atom.code for atom in atoms)
    return f"jax.shard_map({body}, mesh=mesh, {specs}, check_vma=False)({arguments})", True


# The function, and for each of its keywords the equation's parameter.
_COLLECTIVES = {
    **{name: (name, {"axis_name": "axes"}) for name in ("psum", "pmax", "pmin")},
    "psum_invariant": ("psum", {"axis_name": "axes"}),
    "axis_index": ("axis_index", {"axis_name": "axis_name"}),
    "ppermute": ("ppermute", {"axis_name": "axis_name", "perm": "perm"}),
    "all_gather": (
        "all_gather",
        {"axis_name": "axis_name", "axis": "all_gather_dimension", "tiled": "tiled"},
    ),
    "reduce_scatter": ("psum_scatter", {key: key for key in ("axis_name", "scatter_dimension", "tiled")}),
    "all_to_all": ("all_to_all", {key: key for key in ("axis_name", "split_axis", "concat_axis", "tiled")}),
}


def _collective(writer: Writer, equation: Any, atoms: list[Atom], scope: Scope) -> Code:
    function, keywords = _COLLECTIVES[equation.primitive.name]
    given = {keyword: equation.params[name] for keyword, name in keywords.items()}
    if groups := equation.params.get("axis_index_groups"):
        given["axis_index_groups"] = groups
    operands = [_tuple(atoms)] if len(atoms) > 1 else [atom.code for atom in atoms]
    arguments = [*operands, *(f"{keyword}={source(value)}" for keyword, value in given.items())]
    return f"lax.{function}({', '.join(arguments)})", len(atoms) > 1


WRITERS = {
    "scan": _scan,
    "while": _while,
    "cond": _cond,
    "platform_index": _platform_index,
    "reduce": _reduce,
    "reduce_window": _reduce,
    "custom_linear_solve": _linear_solve,
    "sharding_constraint": _constraint,
    "reshard": _constraint,
    "shard_map": _shard_map,
    **dict.fromkeys(_COLLECTIVES, _collective),
}
