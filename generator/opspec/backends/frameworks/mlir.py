"""StableHLO text as the op. jaxlib's PJRT client runs it."""

from opspec.backends.frameworks import jax_inputs
from opspec.backends.frameworks.base import Form
from opspec.backends.frameworks.jax import Jax
from opspec.core.source import call, literal, long_string
from opspec.core.stage import Stage

_EXECUTE = """
    def execute(executable, *inputs):
        device = executable.local_devices()[0]
        return [np.asarray(a) for a in executable.execute(jax.device_put(list(inputs), device))]
"""
_COMPILE = """
    def compile_for(platform, **overrides):
        device = jax.devices(platform)[0]
        options = xla_client.CompileOptions()
        options.env_option_overrides = list(overrides.items())
        return device.client.compile_and_load(mlir, xla_client.DeviceList((device,)), options)
"""


class Mlir(Jax):
    def build(self, form: Form = "real") -> None:
        self.start()
        if any(f"{kind}64>" in (self.case.mlir or "") for kind in ("xf", "<f")):
            self.script.env["JAX_ENABLE_X64"] = "1"
        self.script.add(f"mlir = {long_string(chr(10) + (self.case.mlir or '').strip() + chr(10))}")
        if "lapack_" in (self.case.mlir or ""):
            self.script.add(
                "_lapack.initialize()  # jax does this when it lowers; without it the call crashes"
            )
        self.script.add(*jax_inputs.lines(self.script, self.all_inputs, form))

    def reference_lines(self, name: str) -> list[str]:
        if self.case.reference:
            return super().reference_lines(name)
        self.script.define(_COMPILE)
        self.script.define(_EXECUTE)
        result = call("execute", 'compile_for("cpu")', *self.arguments)
        return self.guarded([f"expected = {self.outcome(result, '') if self.compares else result}"])

    def trace(self) -> None:
        self.script.stage(Stage.REFERENCE, "expected = []")  # reading the text has verified it

    def compile_and_run(self, platform: str, options: dict[str, object]) -> None:
        self.script.define(_COMPILE)
        self.script.define(_EXECUTE)
        overrides = [f"**{literal(options)}"] if options else []
        self.script.stage(Stage.COMPILE, f"compiled = {call('compile_for', literal(platform), *overrides)}")
        self.script.stage(Stage.RUN, f"actual = {call('execute', 'compiled', *self.arguments)}")

    def export(self, form: Form) -> None:
        if form == "real" and not self.case.returns_tuple:
            results = ["results = list(expected.values())"] * self.compares
            self.script.add(f"arguments = [{', '.join(self.arguments)}]", *results)
