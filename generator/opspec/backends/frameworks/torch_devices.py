"""The lines that run a torch op on a device, through torch.compile or torch_xla."""

from opspec.backends.frameworks.base import device_named
from opspec.backends.frameworks.torch import Torch
from opspec.core.source import call, literal
from opspec.core.stage import Stage

_ARGUMENTS = ("fullgraph", "dynamic", "mode")


def use_torch_device(framework: Torch) -> list[str]:
    script, device = framework.script, (framework.case.device or "cpu").lower()
    script.ran_on = f"{framework.case.target}:{device}"
    if device == "cpu":
        return []
    script.device, script.fragile = device_named(device), True  # a CUDA error is sticky
    return framework.move_to(f"torch.device({literal(device)})")


def torch_compile(
    framework: Torch, lines: list[str], backend: str | None, options: dict[str, object] | None = None
) -> str:
    """Adds the line that compiles, and gives the name to call."""
    loaded_late = "torch._dynamo.backends.torchxla" if backend else "torch._inductor.compile_fx"
    framework.script.preload.append(loaded_late)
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


def run_on_torch_xla(framework: Torch, backend: str) -> None:
    script, function = framework.script, framework.function
    script.fragile = True  # tensors of the failed graph stay pending
    lines = framework.move_to("torch_xla.device()")
    if framework.case.mode == "compile":
        function = torch_compile(framework, lines, backend)
    script.stage(Stage.COMPILE, *lines, *framework.call_lines(function, "torch_xla.sync()"))
    script.stage(Stage.RUN, *framework.fetch())
