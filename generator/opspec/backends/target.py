"""What every target offers."""

import os
import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from opspec.backends.frameworks import Framework
from opspec.backends.inquiry import Diagnosis, Inquiry
from opspec.backends.log_cues import LogCues
from opspec.backends.releases import Package
from opspec.core.case import Case
from opspec.core.errors import Unavailable, suggest
from opspec.core.failure import Kind
from opspec.core.hooks import Hook
from opspec.core.observation import Observation
from opspec.core.script import Script
from opspec.core.spec import Key
from opspec.core.stage import Stage
from opspec.trial.lab import Lab
from opspec.trial.observe import observe
from opspec.trial.toolchain import MANIFEST, cache_folder, installed
from opspec.trial.worker import Outcome


class Problem(NamedTuple):
    key: Key
    message: str
    is_warning: bool = False


class Target(ABC):
    """One compiler. Only `write` must be given; docs/extending.md has an example."""

    frameworks: ClassVar[tuple[str, ...]] = ("torch", "jax", "mlir")
    shards: ClassVar[bool] = False
    takes_layouts: ClassVar[bool] = False  # of jax inputs
    has_modes: ClassVar[bool] = False  # whether it runs torch through torch_xla, lazily or compiled
    takes_stablehlo: ClassVar[bool] = False  # whether its scripts export StableHLO, and hand it to a program
    keeps_views: ClassVar[bool] = False  # whether results share memory and have strides as in eager torch
    has_stand_in: ClassVar[bool] = False  # whether `stand_in` may give a script
    inlines_scalars: ClassVar[bool] = False  # whether its torch_xla makes every scalar a constant
    is_the_reference: ClassVar[bool] = False  # whether, on the CPU, it is what the others are compared with
    # Whether it can change without any change that opspec could see. Its trials are then not kept.
    changes_unseen: ClassVar[bool] = False
    distributions: ClassVar[tuple[str, ...]] = ()  # whose versions a report gives
    pins: ClassVar[tuple[str, ...]] = ()  # what `opspec setup` installs
    setup_note: ClassVar[str] = ""
    boards: ClassVar[tuple[str, ...]] = ()  # the values of compile.board
    ir_stages: ClassVar[Mapping[str, str]] = {}  # those that `ir` gives: name to title
    default_ir_stage: ClassVar[str] = "stablehlo"
    packages_to_bisect: ClassVar[Mapping[str, Package]] = {}  # by framework: the one that brings the compiler
    dump_cue: ClassVar[str] = ""  # a pattern that only its own dumps of IR hold
    log_cues: ClassVar[LogCues | None] = None
    checkups: ClassVar[tuple[str, ...] | None] = None  # the frameworks for `doctor`; default: any one

    def __init__(self, name: str) -> None:
        self.name = name

    @abstractmethod
    def write(self, framework: Framework) -> None:
        """Writes the whole script."""

    def problems(self, case: Case) -> Iterator[Problem]:
        """What the spec asks for and this target cannot do. Nothing is dropped in silence."""
        if case.framework not in self.frameworks:
            yield Problem(("target",), f"{case.target} needs framework: {' or '.join(self.frameworks)}")
        if case.mesh and not self.shards:
            yield Problem(("mesh",), f"{case.target} does not shard")
        if case.torch_options and not self.uses_torch_compile(case):
            yield Problem(("compile", "torch_options"), "torch.compile does not run in this spec")
        if case.mode == "lazy" and (case.framework != "torch" or not self.has_modes):
            yield Problem(("compile", "mode"), "has no effect without torch_xla", True)
        if case.board and case.board not in self.boards:
            hint = suggest(case.board, self.boards) if self.boards else f"{case.target} has no boards"
            yield Problem(("compile", "board"), f"unknown board {case.board!r}; {hint}")
        if case.expect.mismatch and (case.returns_tuple or not self.compares(case)):
            yield Problem(("expect", "mismatch"), f"{case.target} has nothing to compare with here")
        if case.expect.mismatch in (Kind.ALIASING, Kind.STRIDES) and not self.keeps_views:
            yield Problem(("expect", "mismatch"), f"{case.target} promises no {case.expect.mismatch}")
        if case.calls and self.takes_stablehlo:
            yield Problem(("calls",), f"{case.target} compiles a module for one call")
        if case.framework != "torch":
            yield from _array_problems(case, self.takes_layouts)

    def uses_torch_compile(self, case: Case) -> bool:
        return False

    def compares(self, case: Case) -> bool:
        return True

    def command_line(self, case: Case, home: Path | None = None) -> list[str] | None:
        """The compiler's command for minimal.mlir, if it has one."""
        return None

    def stand_in(self, lab: Lab, case: Case, until: Stage | None = None) -> Script | Observation | None:
        """The script to run where the one from `write` needs hardware that is not there."""
        return None

    def warm(self, lab: Lab, script: Script) -> None:
        """Returns at once, and starts the processes that trials like this script will need."""
        lab.warm(script)

    def observe(self, script: Script, outcome: Outcome) -> Observation:
        return observe(script, outcome)

    def find_tool(self, lab: Lab, name: str) -> Path:
        """The program that a script will find."""
        search = [lab.toolchain.bin, os.environ.get("PATH", ""), str(cache_folder(self.name) / "tools")]
        if not (path := shutil.which(name, path=os.pathsep.join(search))):
            hint = f"run `opspec setup {self.name}`" if self.pins else "put it on the PATH"
            raise Unavailable(f"there is no program {name!r}; {hint}")
        return Path(path)

    def files(self, lab: Lab, script: Script) -> list[Path]:
        """Those that a verdict depends on, besides the script's own."""
        return [cache_folder(self.name) / MANIFEST, *(self.find_tool(lab, tool) for tool in script.tools)]

    def versions(self, lab: Lab) -> dict[str, str]:
        """Of the user's own install, or else of the one from `opspec setup`."""
        from_setup = {name: v for name, v in installed(self.name).items() if name in self.distributions}
        return lab.toolchain.versions_of(self.distributions) or from_setup

    def install(self, folder: Path) -> None:
        """Puts `pins` into this new folder."""
        raise NotImplementedError

    def ir(self, lab: Lab, case: Case, stage: str) -> tuple[str | None, Observation]:
        """The case's IR at one of `ir_stages` if the compiler gets so far, and how the compile ended."""
        raise NotImplementedError

    def decompositions(self, case: Case) -> Hook[str] | None:
        """What its own front end does to torch ops before torch_xla sees them."""
        return None

    def variations(self, case: Case) -> dict[Key, list[Any]]:
        """The settings that `fuzz --vary options` draws, with their values."""
        return {}

    def barrier(self, case: Case) -> str | None:
        """A torch statement that ends one graph and starts the next, if one op's graph can sway another's."""
        return None

    def explain(self, inquiry: Inquiry) -> Diagnosis:
        """Writes its dumps into `inquiry.folder`."""
        inquiry.refuse_passes()
        return Diagnosis()


def _array_problems(case: Case, takes_layouts: bool) -> Iterator[Problem]:
    for item in case.inputs:
        if item.layout == "strided" or (item.order and not (case.framework == "jax" and takes_layouts)):
            message = f"a {case.framework} input cannot be {item.layout} on {case.target}"
            yield Problem(("inputs", item.name, "layout"), message)
        for size, pieces in zip(item.shape, case.pieces(item), strict=True):
            if size % pieces:
                yield Problem(("inputs", item.name, "sharding"), f"{size} does not split into {pieces} parts")


def as_flags(options: Mapping[str, Any], bare: bool = True) -> list[str]:
    """`bare` writes true as the flag alone, which is how pass names are given."""
    names = {name if name.startswith("-") else f"--{name}": value for name, value in options.items()}
    return [name if value is True and bare else f"{name}={as_text(value)}" for name, value in names.items()]


def as_text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
