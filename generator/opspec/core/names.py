"""The variables that hold a case's inputs in a script, which must not hide the script's own names."""

from collections.abc import Collection

from opspec.core import code, imports

# What scripts define or import at their top level. tests/backends/test_scripts.py finds a missing one.
SCRIPT_NAMES = {
    *imports.ALIASES["torch"], *imports.ALIASES["jax"],
    "_", "number", "refusal", "ordinary", "require", "Number", "op_tracer", "export",
    "op", "forward", "reference", "build", "stateless", "with_gradients", "reference_gradients", "graphdef",
    "nnx_state", "linen", "rng", "stored", "calls", "copies", "original", "inputs", "result", "expected",
    "actual", "outcome", "numbers", "check", "compare", "tensors", "error", "raised",
    "compiled", "traced", "jitted", "device", "mesh", "mlir", "arguments", "results", "folder", "flags",
    "path", "paths", "run", "input_flag", "cache", "execute", "compile_for", "HERE", "Path", "os", "sys",
    "copy", "mock", "shutil", "subprocess", "tempfile", "raise_signal", "find_spec", "torch_xla", "xr",
    "spmd", "placeholder", "tree_leaves", "load_file", "safe_open", "Mesh", "NamedSharding", "Format",
    "Layout", "xla_client", "_lapack", "rules", "aten", "contextlib", "warnings",
}  # fmt: skip


def variable_for(name: str, inputs: Collection[str], imported: Collection[str]) -> str:
    """The input's own name if that is free, else one like `mesh_input`. The op still sees its own."""
    if name not in SCRIPT_NAMES and name not in imported and not code.is_builtin(name) and name[:2] != "__":
        return name
    return unused(f"{name}_input", {*inputs, *imported})


def unused(name: str, taken: Collection[str]) -> str:
    while name in taken:
        name += "_"
    return name
