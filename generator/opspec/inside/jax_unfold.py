"""Traces a jax script's op, and gives its listing."""

import sys
from typing import Any

import jax

from .record.jax_listing import Writer
from .record.jax_modules import name_modules


def unfold(
    variables: dict[str, Any], function: str, arguments: list[str], paths: list[str], grad: bool, folder: str
) -> str | None:
    """`paths` are those of the spec's `module_path`."""
    if nnx := sys.modules.get("flax.nnx"):
        name_modules(nnx)
    given = [variables[name] for name in arguments]
    # A new function, since jax may remember a trace of the old one from before the modules had names.
    closed = jax.make_jaxpr(lambda *arrays: variables[function](*arrays))(*given)
    writer = Writer(folder, script=variables["__file__"])
    atoms = [
        writer.add_input(jax.tree_util.keystr(path) or name, jax.typeof(leaf), leaf, is_weight=bool(path))
        for name, value in zip(arguments, given, strict=True)
        for path, leaf in jax.tree.leaves_with_path(value)
    ]
    listing = writer.write(closed, atoms)
    for step in listing.steps if paths else ():
        step.module = _in_whole_model(step.module, paths)
    return listing.to_json()


def _in_whole_model(path: str | None, prefixes: list[str]) -> str | None:
    parts = path.split(".") if path else []
    if len(prefixes) == 1:
        return ".".join([*prefixes, *parts])
    # Several run as an nnx.Sequential, whose paths start with layers.N.
    return ".".join([prefixes[int(parts[1])], *parts[2:]]) if len(parts) > 1 else None
