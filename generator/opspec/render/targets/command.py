"""Any program, run without a shell on the case's StableHLO text."""

import os
from pathlib import Path

from opspec.case.model import Case
from opspec.render.frameworks import Framework
from opspec.render.source import literal
from opspec.render.targets.base import Target, as_flags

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
    shards = True

    def compares(self, case: Case) -> bool:
        return False

    def command_line(self, case: Case, home: Path | None = None) -> list[str]:
        paths = {word: path for word in case.command if (path := file_beside(case, word))}
        placed = {
            word: f"./{os.path.relpath(path, home)}" if home else str(path) for word, path in paths.items()
        }
        return [placed.get(word) or word.replace("{mlir}", "minimal.mlir") for word in self._words(case)]

    def _words(self, case: Case) -> list[str]:
        return [*case.command, *as_flags(case.options)]

    def write(self, framework: Framework) -> None:
        script, case = framework.script, framework.case
        script.ran_on, script.private_tmp = "command", True
        script.tools = (str(file_beside(case, case.command[0]) or case.command[0]),)
        framework.build("placeholder")
        framework.export("placeholder")
        script.define(RUN)
        words = []
        for word in self._words(case):
            if path := file_beside(case, word):
                words.append(script.locate(path))
            elif "{mlir}" in word:
                words.append(
                    "path" if word == "{mlir}" else f'{literal(word)}.replace("{{mlir}}", str(path))'
                )
            else:
                words.append(literal(word))
        if not any("{mlir}" in word for word in case.command):
            script.stage("compile", f"run({', '.join(words)}, input=mlir.encode())")
            return
        script.stage(
            "compile",
            "with tempfile.TemporaryDirectory() as folder:",
            '    path = Path(folder, "minimal.mlir")',
            "    path.write_text(mlir)",
            f"    run({', '.join(words)})",
        )


def file_beside(case: Case, word: str) -> Path | None:
    """A word of the command that names a file relative to the spec means that file."""
    if ("." not in word and "/" not in word) or word.startswith(("/", "-")) or len(word) > 250:
        return None
    return path if (path := case.folder / word).is_file() else None
