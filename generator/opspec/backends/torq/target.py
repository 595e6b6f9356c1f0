"""Synaptics' Torq compiler, a fork of IREE, run on its simulator."""

from collections.abc import Iterator
from pathlib import Path

from opspec.backends.inquiry import Diagnosis, Inquiry
from opspec.backends.iree.target import Iree
from opspec.backends.target import Problem
from opspec.backends.torq import logs, releases
from opspec.backends.torq.install import install
from opspec.core.case import Case


class Torq(Iree):
    tools = ("torq-compile", "torq-run-module")
    python_version = "3.12"
    distributions = ("torq-compiler",)
    pins = ("torq-compiler==2.3.0", "torq-runtime==2.3.0")
    log_cues = logs.CUES
    packages_to_bisect = releases.PACKAGES

    def install(self, folder: Path) -> None:
        install(folder, self.pins)

    def explain(self, inquiry: Inquiry) -> Diagnosis:
        found = super().explain(inquiry)
        if not inquiry.fails_to_compile:
            (buffers := inquiry.folder / "buffers").mkdir()
            inquiry.with_options({"torq-enable-buffer-debug-info": True, "torq_dump_buffers_dir": buffers})
        return found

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
