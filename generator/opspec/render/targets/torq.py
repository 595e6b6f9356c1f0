"""Synaptics' Torq compiler, a fork of IREE, run on its simulator."""

from collections.abc import Iterator

from opspec.case.model import Case
from opspec.render.targets.base import Problem
from opspec.render.targets.iree import Iree


class Torq(Iree):
    tools = ("torq-compile", "torq-run-module")
    packages = ("torq-compiler", "torq-runtime")

    def default_options(self, case: Case) -> dict[str, object]:
        # Without the triple, whatever falls back to the host ends in a misleading linker error.
        return {"torq-target-host-triple": "native"}

    # The runtime's flags are spelt with underscores, the compiler's with hyphens.
    def flags(self, case: Case) -> list[str]:
        return [flag for flag in super().flags(case) if not flag.startswith("--torq_")]

    def run_flags(self, case: Case) -> list[str]:
        return [flag for flag in super().flags(case) if flag.startswith("--torq_")]

    def ran_on(self, case: Case) -> str:
        return "torq:simulator"

    def problems(self, case: Case) -> Iterator[Problem]:
        yield from super().problems(case)
        if case.device:
            yield Problem(("compile", "device"), "torq runs on its simulator only")
