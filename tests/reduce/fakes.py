"""A reduction with no framework: every op is elementwise, and the compiler's bug is a Python function."""

import ast
import re

from opspec.core.case import bind
from opspec.core.failure import Failure, Kind
from opspec.core.observation import Observation
from opspec.core.program import Tensor
from opspec.core.stage import Stage
from opspec.experiment.validity import Measure
from opspec.reduce.parts import python_reader
from opspec.sources.specs import files

ERROR = Failure(Kind.DIAGNOSTIC, Stage.COMPILE, "the bug", "error: the bug")
OTHER_ERROR = Failure(Kind.DIAGNOSTIC, Stage.COMPILE, "another bug", "error: another bug")
CRASH = Failure(Kind.SIGNAL, Stage.COMPILE, "SIGSEGV", signal="SIGSEGV")
WRONG = Failure(Kind.VALUES, Stage.COMPARE, "wrong values")


def spec_of(call, inputs="{x: [4, 50]}", more=""):
    lines = "".join(f"    {line}\n" for line in call.splitlines())
    return files.parse(f"framework: torch\nop:\n  call: |\n{lines}inputs: {inputs}\n{more}")[0]


def everything_is_a_tensor(code, shapes):
    """What the probe would see: a tensor everywhere, but for sizes, functions and pairs of results."""
    first, seen = Tensor(next(iter(shapes.values())), "float32"), {}
    for node in ast.walk(ast.parse(python_reader.instrumented(code, []))):
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "_seen":
            text = re.sub(r"_seen\('[^']+', ", "", ast.unparse(node.args[1]))
            is_pair = (
                text.startswith(("torch.topk(", "torch.cummax("))
                and ".values" in code
                and ".values" not in text
            )
            if not (is_pair or re.match(r"\w+\.shape|-\d|locals\(\)\.get\('twice", text)):
                seen[node.args[0].value] = first
    return seen | {name: Tensor(shape, "float32") for name, shape in shapes.items()}


class FakeExperiment:
    lab = None
    needs_new_processes = False
    runs_side_by_side = True

    def __init__(self, bug):
        self.bug, self.trials = bug, 0

    def observe(self, spec, **_):
        self.trials += 1
        return Observation("fake", failure=self.bug(bind(spec)) or None)

    def confirm(self, spec, _):
        return self.observe(spec)

    def measure(self, spec):
        shapes = list(spec.shapes.values())
        return Measure(0, [list(max(shapes, key=len, default=()))])

    def parameters(self, spec):
        return 0

    def finished(self, spec):
        return spec
