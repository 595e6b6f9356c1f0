"""Says where in the user's code an op is, with no folder of this machine."""

import linecache
import os
import re
import sysconfig
from typing import Any

_FRAMEWORKS = re.compile(r"-packages/(?:torch|torch_xla|jax|jaxlib|flax)/|/tt_torch/")


def is_the_users(file: str) -> bool:
    """A library of models counts as the user's. A framework does not, nor does opspec."""
    is_standard = file.startswith(sysconfig.get_path("stdlib")) and "-packages/" not in file
    return not (is_standard or _FRAMEWORKS.search(file) or file.startswith(("<", os.path.dirname(__file__))))


def place(op: str, module_path: str | None, file: str | None, line: int, script: str) -> dict[str, Any]:
    """A line of the script is no place of the user's, but its comment may say where it comes from."""
    source = None
    if file and file != script:
        name = file.rpartition("-packages/")[2] if "-packages/" in file else os.path.basename(file)
        source = f"{name}:{line}"
    statement = linecache.getline(file, line).strip().removeprefix("return ") if file else ""
    return {"op": op, "module_path": module_path or None, "source": source, "statement": statement}
