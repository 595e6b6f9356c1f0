"""IREE, through its command-line tools."""

import re
from pathlib import Path
from typing import ClassVar

from opspec.backends.command.target import RUN
from opspec.backends.frameworks import Framework
from opspec.backends.frameworks.checks import Precision
from opspec.backends.inquiry import Diagnosis, Inquiry
from opspec.backends.install import install_programs
from opspec.backends.iree import logs, releases
from opspec.backends.iree.explain import explain
from opspec.backends.target import Target, as_flags
from opspec.core.case import Case
from opspec.core.failure import Failure
from opspec.core.observation import Obstacle
from opspec.core.source import literal
from opspec.core.stage import Stage
from opspec.core.verdict import Verdict

_PROGRAMS = (
    "iree/compiler/_mlir_libs/iree-compile",
    "iree/compiler/_mlir_libs/iree-opt",
    "iree/_runtime_libs/iree-run-module",
)
_MISUSED = re.compile(
    r"parsing function inputs|input list and function mismatch|input\d+ element type mismatch"
)
_FIND_TOOLS = """\
# The tools beside this Python or on the PATH, or else those of `opspec setup {name}`.
cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
os.environ["PATH"] = f"{{Path(sys.executable).parent}}:{{os.environ['PATH']}}:{{cache}}/opspec/{name}/tools"\
"""
_INPUT_FLAG = """
    def input_flag(array, path):
        path.write_bytes({to_bytes})
        dtype = str(array.dtype).removeprefix("torch.")
        dtype = dtype.replace("float", "f").replace("int", "i").replace("bool", "i1"){more}
        return f"--input={{'x'.join([*map(str, array.shape), dtype])}}=@{{path}}"
"""
_RARE_DTYPES = {  # as iree-run-module spells them, after the replacements above
    "complex": '.replace("complex", "cf")',
    "float8_e4m3fn": '.replace("_e4m3fn", "E4M3FN")',
    "float8_e5m2": '.replace("_e5m2", "E5M2")',
}


class Iree(Target):
    tools: ClassVar[tuple[str, str]] = ("iree-compile", "iree-run-module")
    python_version: ClassVar[str | None] = None  # if its wheels exist for only one
    distributions: ClassVar[tuple[str, ...]] = ("iree-base-compiler",)
    pins: ClassVar[tuple[str, ...]] = ("iree-base-compiler==3.14.0", "iree-base-runtime==3.14.0")
    log_cues = logs.CUES
    takes_stablehlo = True
    packages_to_bisect = releases.PACKAGES

    def install(self, folder: Path) -> None:
        install_programs(folder, self.pins, _PROGRAMS)

    def explain(self, inquiry: Inquiry) -> Diagnosis:
        return explain(inquiry)

    def default_options(self, case: Case) -> dict[str, object]:
        # By default IREE makes f64 arguments f32, and the module no longer takes the op's inputs.
        options: dict[str, object] = {"iree-input-type": "stablehlo"}
        options |= (
            {"iree-input-demote-f64-to-f32": False} if any(i.dtype == "float64" for i in case.inputs) else {}
        )
        if case.device and not case.device.startswith(("local", "cpu")):
            return options | {"iree-hal-target-device": case.device}
        return options | {
            "iree-hal-target-device": "local",
            "iree-hal-local-target-device-backends": "llvm-cpu",
            "iree-llvmcpu-target-cpu": "generic",
        }

    def flags(self, case: Case) -> list[str]:
        given = {name.lstrip("-"): value for name, value in case.options.items()}
        return as_flags(self.default_options(case) | given)

    def run_flags(self, case: Case) -> list[str]:
        return [f"--device={case.device}"] if case.device and case.device != "cpu" else []

    def ran_on(self, case: Case) -> str:
        return f"iree:{case.device or 'cpu'}"

    def command_line(self, case: Case, home: Path | None = None) -> list[str]:
        return [self.tools[0], "minimal.mlir", "-o", "minimal.vmfb", *self.flags(case)]

    def write(self, framework: Framework) -> None:
        script, case = framework.script, framework.case
        script.ran_on, script.tools, framework.returns_only = self.ran_on(case), self.tools, True
        script.excuses.append(_misused)
        script.requires = list(self.pins)
        script.requires_python = self.python_version
        script.setup.append(_FIND_TOOLS.format(name=case.target))
        framework.build()
        framework.reference()
        framework.export("real")
        script.define(RUN)
        dtypes = " ".join([case.dtype, *(item.dtype for item in case.inputs)])
        more = "".join(text for name, text in _RARE_DTYPES.items() if name in dtypes)
        script.define(_INPUT_FLAG.format(to_bytes=framework.to_bytes, more=more))
        compiler, runner = map(literal, self.tools)
        script.stage(
            Stage.COMPILE,
            "folder = Path(tempfile.mkdtemp())",
            '(folder / "minimal.mlir").write_text(mlir)',
            "flags = [",
            *(f"    {literal(flag)}," for flag in self.flags(case)),
            "]",
            f'run({compiler}, "minimal.mlir", "-o", "minimal.vmfb", *flags, cwd=folder)',
        )
        flags = "".join(f", {literal(flag)}" for flag in self.run_flags(case))
        inputs = (
            'flags = [input_flag(array, folder / f"argument{n}.bin") for n, array in enumerate(arguments)]'
        )
        run = f'run({runner}, "--module=minimal.vmfb", "--function=main"{flags}, *flags, cwd=folder)'
        with_results = [
            'paths = [folder / f"result{n}.bin" for n in range(len(results))]',
            'flags += [f"--output=@{path}" for path in paths]',
            run,
            f"actual = [{framework.from_file} for path, result in zip(paths, results, strict=True)]",
        ]
        script.stage(
            Stage.RUN, inputs, *(with_results if framework.compares else [run]), "shutil.rmtree(folder)"
        )
        framework.compare(Precision(narrow_products=True, flushes_float16=True))


def _misused(failure: Failure) -> Obstacle | None:
    reason = f"the script failed in driving the tool: {failure.headline}"
    return Obstacle(Verdict.INCONCLUSIVE, reason) if _MISUSED.search(failure.text) else None
