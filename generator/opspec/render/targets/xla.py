"""XLA on any PJRT device, through torch_xla or jax."""

from opspec.case.model import Case
from opspec.render.frameworks import Framework, Jax, Torch
from opspec.render.source import call
from opspec.render.targets.base import Target, as_flags
from opspec.render.targets.inductor import torch_compile


class Xla(Target):
    shards = True

    def uses_torch_compile(self, case: Case) -> bool:
        return case.framework == "torch" and case.mode == "compile"

    def compares(self, case: Case) -> bool:
        # MLIR on the CPU would be compared with itself.
        return case.framework != "mlir" or bool(case.reference or case.options) or platform_of(case) != "cpu"

    def write(self, framework: Framework) -> None:
        script, case = framework.script, framework.case
        platform = platform_of(case)
        script.ran_on = f"xla:{platform.lower()}"
        if isinstance(framework, Jax):
            framework.use_platform(platform)
        framework.build()
        if self.compares(case):
            framework.reference()
        if isinstance(framework, Jax):
            framework.compile_and_run(platform, dict(case.options))
        elif isinstance(framework, Torch):
            framework.start_xla(platform.upper())
            if case.options:
                flags = [script.env.get("XLA_FLAGS", ""), *as_flags(case.options, bare=False)]
                script.env["XLA_FLAGS"] = " ".join(flags).strip()
            script.device = None if platform == "cpu" else platform
            if script.requires is not None:
                script.requires.append("torch==2.9.*")  # torch_xla declares no dependency on it
            run_on_torch_xla(framework, "openxla")
        if self.compares(case):
            framework.compare()


def platform_of(case: Case) -> str:
    platform = (case.device or "cpu").lower()
    return {"gpu": "cuda", "metal": "METAL"}.get(platform, platform)  # jax-metal registers in capitals


def run_on_torch_xla(framework: Torch, backend: str) -> None:
    script, function = framework.script, framework.function
    script.fragile = True  # tensors of the failed graph stay pending
    lines = framework.move_to("torch_xla.device()")
    if framework.case.mode == "compile":
        function = torch_compile(framework, lines, backend)
    lines += framework.run(f"actual = {call(function, *framework.arguments)}")
    script.stage("compile", *lines, *framework.shard_result("actual"), "torch_xla.sync()")
    script.stage("run", "actual = [t.cpu() for t in tensors(actual)]")
