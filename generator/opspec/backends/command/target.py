"""Any program, run without a shell on the case's StableHLO text."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from opspec.backends.frameworks import Framework
from opspec.backends.frameworks.base import Form
from opspec.backends.target import Problem, Target, as_flags
from opspec.core.case import Case
from opspec.core.errors import Unavailable
from opspec.core.script import Script
from opspec.core.source import literal
from opspec.core.stage import Stage
from opspec.trial.lab import Lab

RUN = '''
    def run(*command, **keywords):
        """Runs a tool, and dies as it does."""
        status = subprocess.run(command, check=False, **keywords).returncode
        if status < 0:
            raise_signal(-status)
        if status:
            sys.exit(status)
'''


class Command(Target):
    shards = changes_unseen = takes_stablehlo = True
    checkups = ()

    def problems(self, case: Case) -> Iterator[Problem]:
        yield from super().problems(case)
        if not case.command:
            yield Problem(("target",), "give the command, as target: {command: my-opt}")
        if case.device:
            yield Problem(("compile", "device"), "a command chooses its own device; put it in the command")

    def find_tool(self, lab: Lab, name: str) -> Path:
        if not (path := shutil.which(name)):
            raise Unavailable(f"there is no program {name!r}; check target.command")
        return Path(path)

    def files(self, lab: Lab, script: Script) -> list[Path]:
        words = [word for word in script.case.command if len(word) < 250]
        named = [folder / word for word in words for folder in (Path(), script.case.folder)]
        return [*super().files(lab, script), *named]

    def compares(self, case: Case) -> bool:
        return False

    def command_line(self, case: Case, home: Path | None = None) -> list[str]:
        paths = {word: path for word in case.command if (path := case.file_beside(word))}
        placed = {
            word: f"./{os.path.relpath(path, home)}" if home else str(path) for word, path in paths.items()
        }
        return [placed.get(word) or word.replace("{mlir}", "minimal.mlir") for word in self._words(case)]

    def _words(self, case: Case) -> list[str]:
        return [*case.command, *as_flags(case.options)]

    def write(self, framework: Framework) -> None:
        script, case = framework.script, framework.case
        script.ran_on, script.allocates = "command", case.decomposes
        script.tools = (str(case.file_beside(case.command[0]) or case.command[0]),)
        form: Form = "real" if case.decomposes else "placeholder"
        framework.build(form)
        framework.export(form)
        script.define(RUN)
        words = []
        for word in self._words(case):
            if path := case.file_beside(word):
                words.append(script.locate(path))
            elif "{mlir}" in word:
                words.append(
                    "path" if word == "{mlir}" else f'{literal(word)}.replace("{{mlir}}", str(path))'
                )
            else:
                words.append(literal(word))
        if not any("{mlir}" in word for word in case.command):
            script.stage(Stage.COMPILE, f"run({', '.join(words)}, input=mlir.encode())")
            return
        script.stage(
            Stage.COMPILE,
            "with tempfile.TemporaryDirectory() as folder:",
            '    path = Path(folder, "minimal.mlir")',
            "    path.write_text(mlir)",
            f"    run({', '.join(words)})",
        )
