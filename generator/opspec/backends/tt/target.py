"""Tenstorrent's tt-xla: the script for a card, and its stand-in for a machine without one."""

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

from opspec.backends.frameworks import Framework
from opspec.backends.inquiry import Diagnosis, Inquiry
from opspec.backends.install import uv
from opspec.backends.target import Problem, Target, as_text
from opspec.backends.tt import boards, card, cardless, logs, outcomes, ttir, wormhole
from opspec.backends.tt.explain import explain
from opspec.backends.tt.mock import MODES, PLUGIN
from opspec.backends.tt.options import OPTIONS
from opspec.backends.tt.site import site
from opspec.core.case import Case
from opspec.core.errors import Unavailable, suggest
from opspec.core.hooks import Hook, hook
from opspec.core.observation import Observation
from opspec.core.script import Script
from opspec.core.spec import Key
from opspec.core.stage import Stage
from opspec.core.ttir import is_ttir
from opspec.inside import torch_decompose
from opspec.trial.lab import Lab
from opspec.trial.worker import Outcome


class Tenstorrent(Target):
    shards = has_modes = has_stand_in = inlines_scalars = True
    distributions = ("pjrt-plugin-tt", "jax-tt-plugin")
    pins = (*PLUGIN, "jaxlib==0.7.1")
    setup_note = "jax-tt-plugin is a third party's patched build of tt-xla. It runs without a card."
    boards = tuple(boards.BOARDS)
    ir_stages: ClassVar = {"ttir": "TTIR", "ttnn": "TTNN"}
    default_ir_stage = "ttir"
    dump_cue = r"\bttcore\.|\bttir\.|\btt\.mark_argument|\bvhlo\.func_v1"
    log_cues = logs.CUES

    def install(self, folder: Path) -> None:
        # The plugin's jaxlib has no build for Python 3.15. uv finds an older one, or downloads it.
        python = sys.executable if sys.version_info < (3, 15) else ">=3.11,<3.15"
        uv("venv", "--no-project", "--python", python, folder)
        uv("pip", "install", "--python", folder / "bin" / "python", "--compile-bytecode", *self.pins)
        with contextlib.suppress(Unavailable):  # Blackhole works without; a run on Wormhole tries again
            wormhole.fetch()

    def stand_in(self, lab: Lab, case: Case, until: Stage | None = None) -> Script | Observation | None:
        if is_ttir(case.mlir):
            ttir.require_program()
            return None
        where = site(lab, case)
        return None if where.mode == "card" else cardless.stand_in(lab, case, where, until)

    def warm(self, lab: Lab, script: Script) -> None:
        cardless.warm(lab, script.case)

    def decompositions(self, case: Case) -> Hook[str] | None:
        return hook(torch_decompose.like_tt_xla) if self.uses_torch_compile(case) else None

    def observe(self, script: Script, outcome: Outcome) -> Observation:
        return outcomes.excusing_the_mock(script, super().observe(script, outcomes.without_teardown(outcome)))

    def compares(self, case: Case) -> bool:
        return not is_ttir(case.mlir)

    def command_line(self, case: Case, home: Path | None = None) -> list[str] | None:
        words = [word.replace("{mlir}", "minimal.mlir") for word in ttir.command(case)]
        return words if is_ttir(case.mlir) else None

    def ir(self, lab: Lab, case: Case, stage: str) -> tuple[str | None, Observation]:
        stages, seen = cardless.stages(lab, case, through_ttnn=stage == "ttnn")
        return stages.get(stage), seen

    def explain(self, inquiry: Inquiry) -> Diagnosis:
        return explain(inquiry)

    def variations(self, case: Case) -> dict[Key, list[Any]]:
        return {("compile", "options", "optimization_level"): list(map(int, OPTIONS["optimization_level"]))}

    def uses_torch_compile(self, case: Case) -> bool:
        return case.framework == "torch" and case.mode == "compile"

    def problems(self, case: Case) -> Iterator[Problem]:
        yield from super().problems(case)
        if case.device and case.device.lower() not in MODES:
            yield Problem(
                ("compile", "device"), f"unknown device {case.device!r}; {suggest(case.device, MODES)}"
            )
        for name, value in case.options.items():
            key = ("compile", "options", name)
            if name not in OPTIONS:
                yield Problem(
                    key, f"tt-xla ignores the unknown option {name!r}; {suggest(name, OPTIONS)}", True
                )
            elif OPTIONS[name] and as_text(value).lower() not in OPTIONS[name]:
                yield Problem(key, f"tt-xla aborts on {value!r}; {suggest(value, OPTIONS[name])}")

    def write(self, framework: Framework) -> None:
        (ttir if is_ttir(framework.case.mlir) else card).write(framework)
