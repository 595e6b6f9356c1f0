"""A script under construction, and what running it needs."""

import itertools
import os
import re
import textwrap
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from opspec.core import code, imports
from opspec.core.case import Case
from opspec.core.failure import Failure
from opspec.core.hooks import Hooks
from opspec.core.observation import Obstacle
from opspec.core.source import import_groups, literal, long_string
from opspec.core.stage import Stage

# A block only uses a name; the import follows from that.
_IMPORTS = {
    **{
        name: f"import {name}"
        for name in ("os", "sys", "subprocess", "tempfile", "torch_xla", "shutil", "copy")
    },
    "mock": "from unittest import mock",
    "Number": "from numbers import Number",
    "Path": "from pathlib import Path",
    "find_spec": "from importlib.util import find_spec",
    "raise_signal": "from signal import raise_signal",
    "xr": "import torch_xla.runtime as xr",
    "spmd": "import torch_xla.distributed.spmd as spmd",
    "placeholder": "from torch_xla.core.xla_builder import create_placeholder_tensor as placeholder",
    "tree_leaves": "from torch.utils._pytree import tree_leaves",
    "load_file": "from safetensors.torch import load_file",
    "safe_open": "from safetensors import safe_open",
    "Mesh": "from jax.sharding import Mesh",
    "NamedSharding": "from jax.sharding import NamedSharding",
    "P": "from jax.sharding import PartitionSpec as P",
    "Format": "from jax.experimental.layout import Format",
    "Layout": "from jax.experimental.layout import Layout",
    "_lapack": "from jaxlib.cpu import _lapack",
    "xla_client": "from jaxlib import xla_client",
}
_LAST_LINE = 'print("OK", flush=True)'
_PUBLIC = ("torch", "torch_xla", "jax", "numpy", "flax", "safetensors", "transformers", "diffusers", "scipy")


class Device(NamedTuple):
    """Hardware that one trial at a time may use."""

    kind: str  # such as cuda
    number: int | None = None  # among the visible ones; None if the script may use them all
    visible: str = ""  # the environment variable that says which ones are visible
    stuck: str = ""  # a pattern for what it prints when it needs a reset


@dataclass
class Script:
    case: Case
    home: Path | None = None  # the folder it is written to, if paths in it must be relative
    env: dict[str, str] = field(default_factory=dict)
    files: dict[str, Path] = field(default_factory=dict)  # what must lie beside it, by name
    requires: list[str] | None = field(default_factory=list)  # besides its imports; None if not public
    requires_python: str | None = None  # as 3.11
    preamble: str = ""  # what must run before any package is imported
    setup: list[str] = field(default_factory=list)  # blocks that a worker runs once, not per trial
    helpers: list[str] = field(default_factory=list)
    blocks: list[str] = field(default_factory=list)
    python: Path | None = None  # if not the user's interpreter
    known_imports: dict[str, str] = field(default_factory=dict)
    ran_on: str = ""
    device: Device | None = None
    fragile: bool = False  # whether an exception in the target can leave bad state behind
    tools: tuple[str, ...] = ()  # the programs that it runs
    hooks: Hooks = field(default_factory=Hooks)  # for its trials in a worker
    preload: list[str] = field(default_factory=list)  # what its imports load only later, and slowly
    shared_as: str | None = None  # scripts of any spec that give the same text here may share a process
    # Each tells of a failure whether it is the script's own doing, and so no finding.
    excuses: list[Callable[[Failure], Obstacle | None]] = field(default_factory=list)
    allocates: bool = True  # whether it makes the inputs, or works on their shapes alone
    untested: str = ""  # see Observation
    aside: str = ""

    def add(self, *lines: str) -> None:
        self.blocks.append("\n".join(line.strip("\n") for line in lines if line))

    def define(self, source: str) -> None:
        """Adds a helper function above the steps, once."""
        if (source := textwrap.dedent(source).strip()) not in self.helpers:
            self.helpers.append(source)

    def use(self, name: str, statement: str) -> str:
        """Gives the name, and imports it with this statement if the script ends up using it."""
        self.known_imports[name] = statement
        return name

    def stage(self, stage: Stage, *lines: str) -> None:
        self.add(f"print({literal(stage.marker)}, flush=True)", *lines)

    def reaches(self, stage: Stage) -> bool:
        return any(stage.marker in block for block in self.blocks)

    def ending_at(self, stage: Stage) -> "Script":
        """Without the later stages: to look for a compiler's error, nothing needs to run."""
        later = tuple(f"print({literal(other.marker)}" for other in list(Stage)[stage.position + 1 :])
        blocks = list(itertools.takewhile(lambda block: not block.startswith(later), self.blocks))
        if stage is Stage.COMPILE and self.case.framework == "jax":  # tracing makes the reference's checks
            blocks = [block for block in blocks if Stage.REFERENCE.marker not in block]
        helpers: list[str] = []
        while more := [
            helper
            for helper in self.helpers
            if helper not in helpers and _is_called(helper, [*blocks, *helpers])
        ]:
            helpers += more
        helpers.sort(key=self.helpers.index)
        return (
            replace(self, blocks=blocks, helpers=helpers)
            if (stage is Stage.BUILD or self.reaches(stage)) and not self.fragile
            else self
        )

    def attach(self, name: str) -> str:
        """The expression for a file of the spec, which travels with the script."""
        path = self.case.folder / name
        flat = next((known for known, source in self.files.items() if source == path), path.name)
        while self.files.setdefault(flat, path) != path:
            flat = f"_{flat}"
        return f"HERE / {literal(flat)}"

    def locate(self, path: Path) -> str:
        """The expression for a file that stays where it is."""
        return f"HERE / {literal(os.path.relpath(path, self.home))}" if self.home else literal(str(path))

    @cached_property
    def attachments(self) -> dict[str, Path]:
        modules = imports.local_files(self.case.imports, self.case.folder)
        return self.files | {str(path.relative_to(self.case.folder)): path for path in sorted(modules)}

    @cached_property
    def _used(self) -> set[str]:
        blocks = [self.preamble, *self.setup, *self.helpers, *self.blocks]
        return {name.id for block in blocks for name in code.free_names(block)} - set(self.case.variables)

    @cached_property
    def imports(self) -> list[str]:
        own = {statement: set(imports.bound_by(statement)) for statement in self.case.imports}
        unbound = self._used.difference(*own.values())
        unbound |= {"Path"} if "HERE" in unbound else set()
        known = imports.ALIASES[self.case.framework] | _IMPORTS | self.known_imports
        kept = [s if names & self._used else f"{s}  # noqa: F401" for s, names in own.items()]
        return [*kept, *(known[name] for name in unbound if name in known), *(["import os"] * bool(self.env))]

    @cached_property
    def packages(self) -> list[str]:
        """The top-level modules that it imports."""
        return sorted({statement.split()[1].partition(".")[0] for statement in self.imports})

    @property
    def once(self) -> str:
        """The part of the text that a worker runs only in its first trial."""
        return _join(self.setup)

    @cached_property
    def text(self) -> str:
        local = [name for name in self.packages if imports.is_local(name, self.case.folder)]
        standard, *others = import_groups(self.imports, local)
        env = "\n".join(f"os.environ[{literal(k)}] = {literal(v)}" for k, v in self.env.items())
        here = "HERE = Path(__file__).parent" if "HERE" in self._used else ""
        if self.preamble:
            others = ["\n".join(f"{line}  # noqa: E402" for line in group.splitlines()) for group in others]
        top = [self._metadata(), self._docstring(), standard, self.preamble, env]
        return _join([*top, *others, here, *self.setup, *self.helpers, *self.blocks]) + "\n"

    def finish(self) -> None:
        """Adds a last word, without which exit status 0 means that the op has ended the process."""
        self.blocks.append(_LAST_LINE)

    def ended_early(self, output: str) -> bool:
        return self.blocks[-1:] == [_LAST_LINE] and "OK\n" not in output

    def _docstring(self) -> str:
        parts = [part.strip() for part in (self.case.description, self.case.source) if part.strip()]
        text = "\n\n".join(parts)
        return long_string(text + "\n" * ("\n" in text)) if parts else ""

    def _metadata(self) -> str:
        """PEP 723, so that `uv run repro.py` works."""
        if self.requires is None:
            return ""
        pinned = {requirement.partition("==")[0] for requirement in self.requires}
        names = [name for name in self.packages if name in _PUBLIC and name not in pinned]
        python = [f'requires-python = "=={self.requires_python}.*"'] * bool(self.requires_python)
        lines = ["/// script", *python, f"dependencies = {literal(sorted([*names, *self.requires]))}", "///"]
        return "\n".join(f"# {line}" for line in lines)


def _is_called(helper: str, blocks: list[str]) -> bool:
    name = helper.removeprefix("def ").partition("(")[0]
    return any(re.search(rf"\b{name}\b", block) for block in blocks)


def _join(blocks: list[str]) -> str:
    text, after_def = "", False
    for block in filter(None, blocks):
        is_def = block.startswith("def ")
        text += ("" if not text else "\n\n\n" if is_def or after_def else "\n\n") + block
        after_def = is_def
    return text
