"""torch.compile with its default backend."""

from opspec.case.model import Case
from opspec.render.frameworks import Framework, Torch
from opspec.render.source import call, literal
from opspec.render.targets.base import Target

_ARGUMENTS = ("fullgraph", "dynamic", "mode")


class Inductor(Target):
    frameworks = ("torch",)

    def uses_torch_compile(self, case: Case) -> bool:
        return True

    def write(self, framework: Framework) -> None:
        assert isinstance(framework, Torch)
        framework.build()
        framework.reference()
        lines = use_torch_device(framework)
        function = torch_compile(framework, lines, None, dict(framework.case.options))
        lines += framework.run(f"actual = {call(function, *framework.arguments)}")
        # One call compiles and runs; an error of the compiler's is known by its class.
        framework.script.stage("run", *lines)
        framework.compare()
        if framework.script.requires is not None:
            framework.script.requires += ["numpy", "setuptools"]


def use_torch_device(framework: Torch) -> list[str]:
    script, device = framework.script, (framework.case.device or "cpu").lower()
    script.ran_on = f"{framework.case.target}:{device}"
    if device == "cpu":
        return []
    script.device, script.fragile = device, True  # a CUDA error is sticky
    return framework.move_to(f"torch.device({literal(device)})")


def torch_compile(
    framework: Torch, lines: list[str], backend: str | None, options: dict[str, object] | None = None
) -> str:
    """Adds the line that compiles, and gives the name to call."""
    given = framework.case.torch_options
    keywords = {name: literal(given[name]) for name in _ARGUMENTS if name in given}
    if options := (options or {}) | {k: v for k, v in given.items() if k not in _ARGUMENTS}:
        keywords["options"] = literal(options)
    if backend:
        keywords = {"backend": literal(backend), **keywords}
    if not framework.case.grad:
        lines.append(f"compiled = {call('torch.compile', framework.function, **keywords)}")
        return "compiled"
    # Autograd cannot be traced, but it runs the backward graph of the compiled forward.
    lines.append(
        f"{framework.differentiated} = {call('torch.compile', framework.differentiated, **keywords)}"
    )
    return framework.function
