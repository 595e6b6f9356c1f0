"""What every framework writes in the same way."""

import re
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Literal

from opspec.backends.frameworks import checks
from opspec.backends.frameworks.checks import PRECISIONS, Precision
from opspec.core.case import Input
from opspec.core.dtypes import is_inexact
from opspec.core.failure import Kind
from opspec.core.hooks import hook
from opspec.core.script import Device, Script
from opspec.core.source import function, literal
from opspec.core.stage import Stage
from opspec.inside import review

# real: with values. abstract: shapes only, to check a case. placeholder: shapes only, to export it.
Form = Literal["real", "abstract", "placeholder"]


class Framework(ABC):
    """Writes a script for a target, which calls `build`, `reference`, then its own steps, then `compare`.

    The target's steps call `self.function` on `self.arguments`, and leave what it returns in `actual`.
    """

    to_bytes: ClassVar[str]  # of `array`
    from_file: ClassVar[str]  # from `path`, in the form of `result`
    eps: ClassVar[str]  # the rounding step of `got`
    numbers: ClassVar[str]  # the function that makes NumPy's array of one of the framework's

    def __init__(self, script: Script, kinds: frozenset[Kind]) -> None:
        self.script, self.case = script, script.case
        self.kinds = kinds  # the mismatches that the script looks for; with none, it has no reference
        self.function = "op"  # the name to call
        self.arguments = self.case.variables
        self.returns_only = False  # whether the target hands back the returned tensors and nothing else
        self._has_outcome = False  # whether `actual` is what `outcome` makes of the call
        self._references: list[str] = []  # lines that set `expected`, for the review
        self._build = ""
        self._first_of_target = 0  # among the script's blocks
        self._plan: dict[str, object] | None = None

    @abstractmethod
    def build(self, form: Form = "real") -> None:
        """Defines `self.function` and the inputs."""

    @abstractmethod
    def reference_lines(self, name: str) -> list[str]:
        """Sets `expected` to the outcome of calling the function of this name on the CPU."""

    @abstractmethod
    def trace(self) -> None:
        """After an abstract build: sets `expected` to the shapes of the results."""

    @abstractmethod
    def export(self, form: Form) -> None:
        """Sets `mlir` to StableHLO text; if real, also `arguments` and `results` in its order."""

    @abstractmethod
    def outcome(self, result: str, inputs: str, *label: str) -> str:
        """The expression for a dict of all that a call returned or changed, by name."""

    @abstractmethod
    def with_gradients(self, name: str) -> str:
        """Defines a function that also gives the gradients of this one."""

    @property
    def compares(self) -> bool:
        return bool(self.kinds - {Kind.RAISES})

    def reference(self) -> None:
        if not self.kinds:
            return
        name = self.reference_function()
        lines = self.reference_lines(name)
        self._build = "\n".join([*self.script.helpers, *self.script.blocks])
        self._references = ["\n".join(lines)]
        if name != self.function and self.case.framework != "mlir":
            self._references.append("\n".join(self.reference_lines(self.function)))
        self.script.stage(Stage.REFERENCE, *lines)
        self._first_of_target = len(self.script.blocks)

    def reference_function(self) -> str:
        if not self.case.reference:
            return self.function
        self.script.add(function("reference", self.case.names, self.case.reference))
        return self.with_gradients("reference") if self.case.grad else "reference"

    def calls_of(self, into: str, call: str, calls: str, *after_each: str) -> list[str]:
        """Lines that make the spec's `calls`. `call` takes `*inputs`, and `calls` lists those."""
        if not self.compares:
            return [f"for inputs in {calls}:", *indented(f"{into} = {call}", *after_each, f"print({into})")]
        outcome = self.outcome("result", "inputs", 'f" of call {number}"')
        body = indented(f"result = {call}", *after_each, f"{into} |= {outcome}")
        self._has_outcome |= into == "actual"
        return [f"{into} = {{}}", f"for number, inputs in enumerate({calls}, 1):", *body]

    def fetch(self) -> list[str]:
        """Lines that bring `actual` to the CPU."""
        if self._has_outcome or (self.case.calls and not self.compares):
            return []
        if not self.compares:
            return ["print(actual)"]
        self._has_outcome = True
        return [f"actual = {self.outcome('actual', listed(self.case.variables))}"]

    def guarded(self, lines: list[str]) -> list[str]:
        """The reference's call, where it is expected to raise."""
        if Kind.RAISES not in self.kinds:
            return lines
        return [
            "raised = None",
            "try:",
            *indented(*lines),
            "except Exception as error:",
            "    raised = error",
        ]

    def compare(self, precision: Precision | None = None) -> None:
        """By default, the precision is that of the script's device."""
        if Kind.RAISES in self.kinds:
            self._require_an_error()
        if not self.compares:
            return
        script, case = self.script, self.case
        precision = precision or PRECISIONS.get(script.device.kind if script.device else "", Precision())
        fetch = self.fetch()
        if Kind.VALUES in self.kinds:
            for source in (self.numbers, *checks.check_functions(case, precision)):
                script.define(source)
        script.define("\n    ".join(["def compare(actual, expected):", *self._comparison()]))
        script.stage(Stage.COMPARE, *fetch, "compare(actual, expected)")
        self._plan = {
            "build": self._build,
            "runs": self._references,
            "inputs": [item.variable for item in case.tensors if is_inexact(item.dtype)],
            "limit": checks.limit_of(case, precision),
            "rtol": checks.rtol_of(case, precision),
            "hardware": {
                "products": precision.products,
                "narrow_products": precision.narrow_products,
                "flushes_float16": precision.flushes_float16,
                "floats": case.dtype if case.reference_dtype else None,
            },
            "adds_up": checks.adds_up(case) if case.mlir else None,
        }

    def _comparison(self) -> list[str]:
        each = ["got = actual[name]"]
        if self.kinds & {Kind.ALIASING, Kind.STRIDES}:
            each += ["if isinstance(want, str):", '    assert got == want, f"{name}: {got}, expected {want}"']
            each += ["    continue"] * bool(self.kinds & {Kind.SHAPE, Kind.DTYPE, Kind.VALUES})
        forms = ["shape"] * bool(self.kinds & {Kind.SHAPE, Kind.VALUES})
        forms += ["dtype"] * (Kind.DTYPE in self.kinds and self.checks_dtype)
        each += [
            f'assert got.{n} == want.{n}, f"{n} of {{name}}: {{got.{n}}}, expected {{want.{n}}}"'
            for n in forms
        ]
        if Kind.VALUES in self.kinds:
            each += [
                *self.before_check(),
                f"eps = {self.eps}",
                "check(name, numbers(got), numbers(want), eps)",
            ]
        said = "number of results: {list(actual)}, expected {list(expected)}"
        same_names = f'assert list(actual) == list(expected), f"{said}"'
        return [same_names, "for name, want in expected.items():", *indented(*each)]

    def before_check(self) -> list[str]:
        """Lines that prepare `got` and `want` for the check of their values."""
        return []

    def _require_an_error(self) -> None:
        blocks, start = self.script.blocks, self._first_of_target
        steps = indented("\n\n".join(blocks[start:]))
        del blocks[start:]
        self.script.add(
            "try:",
            *steps,
            "except Exception as error:",
            "    refusal = error",
            '    print(f"The target raises too: {refusal!r}")',
            "else:",
            f"    print({literal(Stage.COMPARE.marker)}, flush=True)",
            '    assert not raised, f"no error, but the reference raises {type(raised).__name__}: {raised}"',
        )

    def watch(self, compiled: bool) -> None:
        """Call once the script is whole: in a worker, inside/review.py then has the last word."""
        hooks, name = self.script.hooks, "torch" if self.case.framework == "torch" else "jax"
        hooks.passed = hooks.failed = hook(review.rule, framework=name, compiled=compiled, plan=self._plan)

    @property
    def checks_dtype(self) -> bool:
        """Another expression, or another precision, says nothing of the op's dtype."""
        own = not self.case.reference and not self.case.reference_dtype
        return own or (self.case.expect.mismatch == "dtype" and not self.case.reference_dtype)

    @property
    def all_inputs(self) -> list[Input]:
        """Those that need a variable: the spec's own, and the tensors that only some call takes."""
        return list({item.variable: item for item in (*self.case.inputs, *self.case.tensors)}.values())


def arguments_of(inputs: Sequence[Input]) -> list[str]:
    """For one of the spec's `calls`."""
    return [literal(item.values) if item.is_scalar else item.variable for item in inputs]


def listed(items: Sequence[str]) -> str:
    return f"[{', '.join(items)}]"


def indented(*lines: str) -> list[str]:
    return [textwrap.indent(line, "    ") for line in lines]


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
    kind = "cuda" if kind == "gpu" else kind  # jax's other name for it
    visible = "CUDA_VISIBLE_DEVICES" if kind == "cuda" else ""
    return Device(kind, int(index) if index.isdigit() else None, visible)
