"""TTIR as the op. The plugin takes only StableHLO, so tt-mlir's own program compiles it."""

import os
import shutil
from dataclasses import replace

from opspec.backends.command.target import Command
from opspec.backends.frameworks import Framework
from opspec.backends.tt import boards
from opspec.core.case import Case
from opspec.core.errors import Unavailable

PROGRAM = "ttmlir-opt"
_ONLY_COMPILED = f"{PROGRAM} only compiles, so nothing at run time could show"
_MISSING = (
    f"the plugin cannot compile TTIR, and there is no {PROGRAM} on the PATH;"
    " build tt-mlir and add its build/bin, or give the shlo_compiler dump of the same graph"
)


def require_program() -> None:
    if not shutil.which(PROGRAM):
        raise Unavailable(_MISSING)


def command(case: Case) -> tuple[str, ...]:
    # A system descriptor fits only the build that wrote it, so the user's own is the only one worth giving.
    descriptor = (os.environ | dict(case.env)).get("SYSTEM_DESC_PATH")
    settings = [
        f"system-desc-path={descriptor}" if descriptor else f"mock-system-desc-arch={boards.of(case).arch}",
        f"optimization-level={case.options.get('optimization_level', 0)}",
    ]
    return PROGRAM, f"--ttir-to-ttnn-runtime-pipeline={' '.join(settings)}", "{mlir}", "-o", os.devnull


def write(framework: Framework) -> None:
    script, case = framework.script, framework.case
    framework.case = script.case = replace(
        case, target="command", command=command(case), options={}, device=None
    )
    Command("command").write(framework)
    script.ran_on, script.untested = f"tt:{PROGRAM}", _ONLY_COMPILED
    if others := [name for name in case.options if name != "optimization_level"]:
        script.aside = (
            f"{', '.join(others)} did not reach {PROGRAM}; to pass it flags, make it target.command"
        )
