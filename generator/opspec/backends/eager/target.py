"""The framework op by op, with no graph compiler."""

from collections.abc import Iterator

from opspec.backends.frameworks import Framework, Jax, Torch, releases
from opspec.backends.frameworks.torch_devices import use_torch_device
from opspec.backends.target import Problem, Target
from opspec.core.case import Case
from opspec.core.failure import Failure, Kind
from opspec.core.observation import Obstacle
from opspec.core.stage import Stage
from opspec.core.verdict import Verdict


class Eager(Target):
    frameworks = ("torch", "jax")
    checkups = ("torch",)
    is_the_reference = keeps_views = True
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
        script.excuses.append(_exited)
        if isinstance(framework, Jax):
            framework.use_platform(platform)
        framework.build()
        if self.compares(case):
            framework.reference()
        if isinstance(framework, Torch):
            script.stage(Stage.RUN, *use_torch_device(framework), *framework.call_lines(framework.function))
        elif isinstance(framework, Jax):
            framework.run_eagerly(platform)
        if self.compares(case):
            framework.compare()


def _exited(failure: Failure) -> Obstacle | None:
    """No compiler runs here, so an exit status without an exception is the op's own."""
    is_exit = failure.kind is Kind.DIAGNOSTIC and failure.signature.startswith("exit status")
    return Obstacle(Verdict.INCONCLUSIVE, "the op's code ended the process") if is_exit else None
