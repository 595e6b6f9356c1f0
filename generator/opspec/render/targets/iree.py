"""IREE, through its command-line tools."""

from pathlib import Path
from typing import ClassVar

from opspec.case.model import Case
from opspec.render.frameworks import Framework
from opspec.render.source import literal
from opspec.render.targets.base import Target, as_flags
from opspec.render.targets.command import RUN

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
    packages: ClassVar[tuple[str, ...]] = ("iree-base-compiler", "iree-base-runtime")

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
        script.ran_on, script.tools, script.private_tmp = self.ran_on(case), self.tools, True
        script.requires = list(self.packages)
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
            "compile",
            "folder = Path(tempfile.mkdtemp())",
            '(folder / "minimal.mlir").write_text(mlir)',
            "flags = [",
            *(f"    {literal(flag)}," for flag in self.flags(case)),
            "]",
            f'run({compiler}, "minimal.mlir", "-o", "minimal.vmfb", *flags, cwd=folder)',
        )
        flags = "".join(f", {literal(flag)}" for flag in self.run_flags(case))
        script.stage(
            "run",
            'paths = [folder / f"result{n}.bin" for n in range(len(results))]',
            'flags = [input_flag(array, folder / f"argument{n}.bin") for n, array in enumerate(arguments)]',
            'flags += [f"--output=@{path}" for path in paths]',
            f'run({runner}, "--module=minimal.vmfb", "--function=main"{flags}, *flags, cwd=folder)',
            f"actual = [{framework.from_file} for path, result in zip(paths, results, strict=True)]",
            "shutil.rmtree(folder)",
        )
        framework.compare()
