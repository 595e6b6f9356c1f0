"""Looks at what a torch script did."""

import os
import re
import sys
from pathlib import Path
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

_PLUMBING = re.compile(
    r"(?:new_)?(?:empty|full|zeros|ones)\w*|scalar_tensor|lift_fresh|clone|copy_|_to_copy|set_|detach|alias"
)
_SEED = re.compile(r"^torch\.manual_seed\(\d+\)$", re.MULTILINE)
_tags: dict[str, str] = {}  # for torch's cache, by a script without its seed
_scripts: set[str] = set()  # that this worker has run


def reset(variables: dict[str, Any]) -> None:
    """Left alone, torch.compile goes dynamic at the second shape and runs eagerly from the ninth."""
    if "torch._dynamo" in sys.modules and torch._dynamo.utils.counters:
        torch._dynamo.reset()
        torch._dynamo.utils.counters.clear()
    # A graph that an earlier trial cached on disk can change this one's result. C++ kernels stay cached.
    if hasattr(config := sys.modules.get("torch.compiler.config"), "cache_key_tag"):
        config.cache_key_tag = _cache_tag(variables["__file__"])  # type: ignore[union-attr]
    if (xla := sys.modules.get("torch_xla")) and xla._XLAC._xla_runtime_is_initialized():
        xla._XLAC._clear_xla_counters()  # its cache holds only graphs that compiled, so it can stay


def _cache_tag(path: str) -> str:
    """A new one, unless this is an earlier script with a new seed: other values need no other code."""
    script = Path(path).read_text(encoding="utf-8")
    program = _SEED.sub("", script)
    if program not in _tags or script in _scripts:
        _tags[program] = os.urandom(8).hex()
    _scripts.add(script)
    return _tags[program]


def bypassed(variables: dict[str, Any], compiled: bool) -> str | None:
    """Why a pass says nothing of the compiler, if so."""
    if compiled:
        counters = torch._dynamo.utils.counters
        cure = "; try compile.mode: lazy" if "torch_xla" in variables else ""
        for reason in (*counters["graph_break"], *counters["unimplemented"]):
            if "Tensor.item()" not in reason.partition("\n")[0]:  # reads a result; leaves out no op
                return f"torch.compile left part of it to eager mode: {reason.splitlines()[0]}{cure}"
        if not counters["stats"]["unique_graphs"]:
            return "torch.compile found no graph in it"
    if "torch_xla" in variables and (ops := variables["torch_xla"]._XLAC._get_executed_fallback_ops()):
        return f"torch_xla ran {', '.join(ops)} on the CPU instead"
    return None


def ops_run(variables: dict[str, Any], lines: str) -> list[str]:
    """The aten ops that these lines run, each with its arguments that are words: `gelu tanh`.

    What only makes or moves a tensor is left out, and so are views unless there is nothing else.
    """
    views, others = set[str](), set[str]()

    class Watcher(TorchDispatchMode):  # type: ignore[misc]
        def __torch_dispatch__(self, op: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
            name = op.overloadpacket.__name__
            if not _PLUMBING.fullmatch(name):
                words = [word for word in tree_leaves((args, kwargs)) if isinstance(word, str)]
                (views if op.is_view else others).add(" ".join([name.rstrip("_"), *words]))
            return op(*args, **(kwargs or {}))

    with Watcher():
        exec(lines, variables)
    return sorted(others or views)


def measure(variables: dict[str, Any]) -> dict[str, Any]:
    op = variables.get("op")
    outputs = [leaf for leaf in tree_leaves(variables["expected"]) if torch.is_tensor(leaf)]
    return {
        "parameters": sum(p.numel() for p in op.parameters()) if isinstance(op, torch.nn.Module) else 0,
        "outputs": [list(output.shape) for output in outputs],
    }
