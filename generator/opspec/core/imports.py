"""Which imports a spec's code needs, and which files of the spec's folder they bring."""

import ast
from collections.abc import Iterable, Iterator
from pathlib import Path

from opspec.core.code import parse

_COMMON = {
    "np": "import numpy as np",
    "torch": "import torch",
    "jax": "import jax",
    "jnp": "import jax.numpy as jnp",
    "lax": "from jax import lax",
    "nnx": "from flax import nnx",
    "F": "import torch.nn.functional as F",
    "xm": "import torch_xla.core.xla_model as xm",
}
ALIASES = {
    "torch": _COMMON | {"nn": "from torch import nn"},
    "jax": _COMMON | {"nn": "from jax import nn", "P": "from jax.sharding import PartitionSpec as P"},
    "mlir": _COMMON,
}


def bound_by(statement: str) -> list[str]:
    aliases = (node for node in ast.walk(parse(statement)) if isinstance(node, ast.alias))
    return [alias.asname or alias.name.partition(".")[0] for alias in aliases]


def is_local(root: str, folder: Path) -> bool:
    return (folder / f"{root}.py").is_file() or (folder / root / "__init__.py").is_file()


def infer(root: str, code: str, framework: str, folder: Path) -> list[str]:
    """The imports behind a name that stands before a dot."""
    if root in ALIASES[framework]:
        return [ALIASES[framework][root]]
    # A package of the spec's folder need not import its own modules, so name them.
    chains = (ast.unparse(node) for node in ast.walk(parse(code)) if isinstance(node, ast.Attribute))
    inner = [chain for chain in chains if chain.startswith(f"{root}.")]
    modules = [chain for chain in inner if is_local(chain.replace(".", "/"), folder)]
    return [f"import {module}" for module in modules or [root]]


def local_files(statements: Iterable[str], folder: Path) -> set[Path]:
    """The Python files of the folder that these imports reach, directly or through each other."""
    found: set[Path] = set()
    pending = list(statements)
    while pending:
        for root in roots(pending.pop()):
            if is_local(root, folder):
                files = {
                    path for path in (folder / f"{root}.py", *(folder / root).rglob("*.py")) if path.exists()
                }
                pending += [path.read_text(errors="replace") for path in files - found]
                found |= files
    return found


def roots(source: str) -> Iterator[str]:
    """The top-level modules that the source imports, anywhere in it."""
    try:
        tree = parse(source)
    except (SyntaxError, ValueError):  # the trial reports it, with its place
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith(("import_module", "__import__")):
            names = (word.value for word in node.args[:1] if isinstance(word, ast.Constant))
            yield from filter(str.isidentifier, (str(name).partition(".")[0] for name in names))
