"""What every target offers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from opspec.case.model import Case
from opspec.render.frameworks import Framework
from opspec.spec.model import Key


class Problem(NamedTuple):
    key: Key
    message: str
    is_warning: bool = False


class Target(ABC):
    frameworks: ClassVar[tuple[str, ...]] = ("torch", "jax", "mlir")
    shards: ClassVar[bool] = False

    @abstractmethod
    def write(self, framework: Framework) -> None:
        """Writes the whole script."""

    def problems(self, case: Case) -> Iterator[Problem]:
        """What the spec asks for and this target cannot do. Nothing is dropped in silence."""
        if case.framework not in self.frameworks:
            yield Problem(("target",), f"{case.target} needs framework: {' or '.join(self.frameworks)}")
        if case.mesh and not self.shards:
            yield Problem(("mesh",), f"{case.target} does not shard; use target: xla")
        if case.torch_options and not self.uses_torch_compile(case):
            yield Problem(("compile", "torch_options"), "torch.compile does not run in this spec")
        if case.mode == "lazy" and (case.framework != "torch" or case.target not in ("xla", "tt")):
            yield Problem(("compile", "mode"), "has no effect without torch_xla", True)
        if case.device and case.target == "command":
            yield Problem(("compile", "device"), "a command chooses its own device; put it in the command")
        if case.expect.mismatch and (case.returns_tuple or not self.compares(case)):
            yield Problem(("expect", "mismatch"), f"{case.target} has nothing to compare with here")
        if case.framework != "torch":
            yield from _array_problems(case)

    def uses_torch_compile(self, case: Case) -> bool:
        return False

    def compares(self, case: Case) -> bool:
        return True

    def command_line(self, case: Case, home: Path | None = None) -> list[str] | None:
        """The compiler's command for minimal.mlir, if it has one."""
        return None


def _array_problems(case: Case) -> Iterator[Problem]:
    for item in case.inputs:
        if item.layout == "strided" or (item.order and (case.framework, case.target) != ("jax", "xla")):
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
