"""Asks torch which of its own ops a case comes down to: `fft.fftshift` is `roll`."""

from dataclasses import replace

from opspec.backends import scripts
from opspec.backends.frameworks import begin
from opspec.core.case import Case
from opspec.core.hooks import hook
from opspec.core.stage import Stage
from opspec.inside import torch_hooks
from opspec.trial.lab import Lab

_MOST_BYTES = 1 << 26  # of the inputs; the op really runs


def ops_run(lab: Lab, case: Case) -> list[str]:
    """Those of the forward pass, on the CPU. Empty where that cannot be told."""
    if case.framework != "torch" or case.code_reads_mesh or case.input_bytes > _MOST_BYTES:
        return []
    framework = begin(replace(case, reference=None, grad=False), kinds=())
    framework.build("real")
    lines = framework.reference_lines(framework.reference_function())
    framework.script.stage(Stage.REFERENCE, *lines)
    return scripts.query(lab, framework.script, hook(torch_hooks.ops_run, lines="\n".join(lines))).value or []
