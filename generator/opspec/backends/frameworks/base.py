"""What every framework writes in the same way."""

import re
from abc import ABC, abstractmethod
from typing import ClassVar, Literal

from opspec.core.case import Input
from opspec.core.dtypes import DTYPES, is_inexact
from opspec.core.hooks import hook
from opspec.core.script import Device, Script
from opspec.core.source import function
from opspec.core.stage import Stage
from opspec.inside import noise

# real: with values. abstract: shapes only, to check a case. placeholder: shapes only, to export it.
Form = Literal["real", "abstract", "placeholder"]


class Framework(ABC):
    to_bytes: ClassVar[str]  # of `array`
    from_file: ClassVar[str]  # from `path`, in the form of `result`
    leaves: ClassVar[str]

    def __init__(self, script: Script) -> None:
        self.script, self.case = script, script.case
        self.function = "op"  # the name to call
        self.arguments = self.case.variables

    @abstractmethod
    def build(self, form: Form = "real") -> None:
        """Defines `self.function` and the inputs."""

    @abstractmethod
    def reference_lines(self, name: str) -> list[str]:
        """Sets `expected` by calling the function of this name on the CPU."""

    @abstractmethod
    def trace(self) -> None:
        """After an abstract build: sets `expected` to the shapes of the results."""

    @abstractmethod
    def export(self, form: Form) -> None:
        """Sets `mlir` to StableHLO text; if real, also `arguments` and `results` in its order."""

    @abstractmethod
    def check_lines(self, pcc: float | None) -> list[str]:
        """The body of `check(got, want)`."""

    def reference(self) -> None:
        self.script.stage(Stage.REFERENCE, *self.reference_lines(self.reference_function()))

    def reference_function(self) -> str:
        if not self.case.reference:
            return self.function
        self.script.add(function("reference", self.case.names, self.case.reference))
        return self.with_gradients("reference") if self.case.grad else "reference"

    def with_gradients(self, name: str) -> str:
        raise NotImplementedError

    def compare(self, default_pcc: float | None = None) -> None:
        pcc = self.case.tolerance.get("pcc", None if self.case.tolerance else default_pcc)
        self.script.define("\n    ".join(["def check(got, want):", *self.check_lines(pcc)]))
        pairs = f"zip({self.leaves}(actual), {self.leaves}(expected), strict=True)"
        self.script.stage(Stage.COMPARE, f"for got, want in {pairs}:", "    check(got, want)", 'print("OK")')

    def watch_comparison(self) -> None:
        """Call once the script is whole: in a worker, a mismatch is checked for rounding noise."""
        case = self.case
        build, reference = self.script.split_at(Stage.REFERENCE)
        # A tolerance in the spec is the user's own word on what counts.
        fills = () if case.tolerance else ("normal", "uniform")
        self.script.hooks.failed = hook(
            noise.audit,
            framework="torch" if case.framework == "torch" else "jax",
            build=build,
            reference=reference,
            inputs=[item.variable for item in case.inputs if item.fill in fills and is_inexact(item.dtype)],
            rtol=self.rtol,
        )

    @property
    def rtol(self) -> float:
        """That of the coarsest float that the op touches."""
        text = f"{self.case.constructor} {self.case.call} {self.case.mlir}"
        named = {"bfloat16": "bfloat16|bf16|autocast", "float16": r"\bfloat16|half\(|xf16"}
        dtypes = [dtype for dtype, pattern in named.items() if re.search(pattern, text)]
        dtypes += [item.dtype for item in self.case.inputs] + [self.case.dtype] * bool(self.case.constructor)
        return max((DTYPES[dtype].rtol for dtype in dtypes), default=0) or DTYPES["float32"].rtol

    @property
    def given_tolerance(self) -> str | None:
        given = self.case.tolerance
        return f"rtol={given.get('rtol', 0)}, atol={given.get('atol', 0)}" if given.keys() - {"pcc"} else None

    @property
    def checks_dtype(self) -> bool:
        """Another expression, or another precision, says nothing of the op's dtype."""
        own = not self.case.reference and not self.case.reference_dtype
        return own or (self.case.expect.mismatch == "dtype" and not self.case.reference_dtype)

    def form_checks(self) -> list[str]:
        names = ("shape", "dtype") if self.checks_dtype else ("shape",)
        return [f'assert got.{n} == want.{n}, f"{n} {{got.{n}}}, expected {{want.{n}}}"' for n in names]


def pcc_assertion(pcc: float) -> str:
    return f'assert pcc >= {pcc}, f"PCC comparison failed. Calculated: pcc={{pcc}}. Required: pcc={pcc}"'


def slices(item: Input) -> str:
    return f"[{', '.join(f':{size}' for size in item.shape)}]" if item.shape else ""


def scaled(expression: str, scale: float, shift: float) -> str:
    expression += f" * {scale}" if scale != 1 else ""
    return expression + (f" + {shift}" if shift > 0 else f" - {-shift}" if shift else "")


def attribute_path(root: str, path: str) -> str:
    return root + re.sub(r"\.(\d+)\b", r"[\1]", path if path[0] == "[" else f".{path}")


def device_named(name: str) -> Device:
    """From a framework's name for it, such as `cuda:1`."""
    kind, _, index = name.lower().partition(":")
    visible = "CUDA_VISIBLE_DEVICES" if kind == "cuda" else ""
    return Device(kind, int(index) if index.isdigit() else None, visible)
