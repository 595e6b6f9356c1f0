"""The framework op by op, with no graph compiler."""

from collections.abc import Iterator

from opspec.backends.frameworks import Framework, Jax, Torch, releases
from opspec.backends.frameworks.torch_devices import use_torch_device
from opspec.backends.target import Problem, Target
from opspec.core.case import Case
from opspec.core.source import call, literal
from opspec.core.stage import Stage


class Eager(Target):
    frameworks = ("torch", "jax")
    checkups = ("torch",)
    is_the_reference = True
    packages_to_bisect = releases.PACKAGES

    def compares(self, case: Case) -> bool:
        return bool(case.reference) or (case.device or "cpu").lower() != "cpu"

    def problems(self, case: Case) -> Iterator[Problem]:
        yield from super().problems(case)
        if case.options:
            yield Problem(("compile", "options"), "eager has no compiler to take options")

    def write(self, framework: Framework) -> None:
        case, script = framework.case, framework.script
        platform = (case.device or "cpu").lower()
        script.ran_on = f"eager:{platform}"
        if isinstance(framework, Jax):
            framework.use_platform(platform)
        framework.build()
        if self.compares(case):
            framework.reference()
        if isinstance(framework, Torch):
            run = framework.run(f"actual = {call(framework.function, *framework.arguments)}")
            script.stage(Stage.RUN, *use_torch_device(framework), *run)
        else:
            moved = (
                f"*jax.device_put([{', '.join(framework.arguments)}], jax.devices({literal(platform)})[0])"
            )
            script.stage(Stage.RUN, f"actual = jax.block_until_ready({call(framework.function, moved)})")
        if self.compares(case):
            framework.compare()
