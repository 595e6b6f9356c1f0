"""torch.compile with its default backend."""

from opspec.backends.frameworks import Framework, Torch, releases
from opspec.backends.frameworks.torch_devices import torch_compile, use_torch_device
from opspec.backends.inductor import logs
from opspec.backends.inductor.explain import explain
from opspec.backends.inquiry import Diagnosis, Inquiry
from opspec.backends.target import Target
from opspec.core.case import Case
from opspec.core.stage import Stage


class Inductor(Target):
    frameworks = checkups = ("torch",)
    keeps_views = True
    log_cues = logs.CUES
    packages_to_bisect = releases.PACKAGES

    def explain(self, inquiry: Inquiry) -> Diagnosis:
        return explain(inquiry)

    def uses_torch_compile(self, case: Case) -> bool:
        return True

    def write(self, framework: Framework) -> None:
        assert isinstance(framework, Torch)
        framework.build()
        framework.reference()
        lines = use_torch_device(framework)
        function = torch_compile(framework, lines, None, dict(framework.case.options))
        lines += framework.call_lines(function)
        # One call compiles and runs; an error of the compiler's is known by its class.
        framework.script.stage(Stage.RUN, *lines)
        framework.compare()
        if framework.script.requires is not None:
            framework.script.requires.append("setuptools")  # to build its C++
