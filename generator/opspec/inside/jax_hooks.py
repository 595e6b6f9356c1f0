"""Looks at what a jax script did."""

from typing import Any

import jax
import numpy as np


def _parameters(variables: dict[str, Any]) -> list[tuple[str, Any, bool]]:
    if "nnx_state" not in variables:
        return []
    nnx, state = variables["nnx"], variables["nnx_state"]
    learnt = {path for path, _ in jax.tree.leaves_with_path(nnx.filter_state(state, nnx.Param))}
    return [
        (jax.tree_util.keystr(path[:-1], simple=True, separator="."), leaf, path in learnt)
        for path, leaf in jax.tree.leaves_with_path(state)
    ]


def measure(variables: dict[str, Any]) -> dict[str, Any]:
    return {
        "parameters": sum(int(leaf.size) for _, leaf, learnt in _parameters(variables) if learnt),
        "outputs": [list(np.shape(leaf)) for leaf in jax.tree.leaves(variables["expected"])],
    }


def exported(variables: dict[str, Any], names: list[str]) -> dict[str, Any]:
    named = [(name, "parameter" if learnt else "constant") for name, _, learnt in _parameters(variables)]
    named += [(name, "input") for name in names]
    return {"mlir": variables["mlir"], "roles": [(n, *role) for n, role in enumerate(named)]}


def bypassed(variables: dict[str, Any], compiled: bool) -> None:
    """jit hands all of an op to the compiler, or fails."""
