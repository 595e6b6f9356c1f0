"""XLA on any PJRT device, through torch_xla or jax."""

from typing import Any, ClassVar

from opspec.backends.frameworks import Framework, Jax, Torch
from opspec.backends.frameworks.base import device_named
from opspec.backends.frameworks.torch_devices import run_on_torch_xla
from opspec.backends.inquiry import Diagnosis, Inquiry
from opspec.backends.target import Target, as_flags
from opspec.backends.xla import dumps, logs, releases
from opspec.backends.xla.explain import explain
from opspec.backends.xla.platform import platform_of
from opspec.core.case import Case
from opspec.core.hooks import hook
from opspec.core.observation import Observation
from opspec.core.spec import Key
from opspec.inside import jax_compiles
from opspec.trial.lab import Lab


class Xla(Target):
    shards = takes_layouts = has_modes = True
    ir_stages: ClassVar = {"spmd": "StableHLO after SPMD partitioning", "hlo": "Optimised HLO"}
    log_cues = logs.CUES
    packages_to_bisect = releases.PACKAGES
    checkups = ("torch", "jax")

    def ir(self, lab: Lab, case: Case, stage: str) -> tuple[str | None, Observation]:
        return dumps.stage(lab, case, stage)

    def explain(self, inquiry: Inquiry) -> Diagnosis:
        return explain(inquiry)

    def variations(self, case: Case) -> dict[Key, list[Any]]:
        has_modes = case.framework == "torch" and not case.torch_options
        return {("compile", "mode"): ["lazy", "compile"]} if has_modes else {}

    def barrier(self, case: Case) -> str:
        return "torch_xla.sync()" if case.mode == "lazy" else "torch._dynamo.graph_break()"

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
            script.hooks.before = hook(jax_compiles.share) if platform == "cpu" else None
        elif isinstance(framework, Torch):
            framework.start_xla(platform.upper())
            if case.options:
                flags = [script.env.get("XLA_FLAGS", ""), *as_flags(case.options, bare=False)]
                script.env["XLA_FLAGS"] = " ".join(flags).strip()
            script.device = None if platform == "cpu" else device_named(platform)
            run_on_torch_xla(framework, "openxla")
        if self.compares(case):
            framework.compare()
