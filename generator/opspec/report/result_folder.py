"""The folder of one result: its spec, script, MLIR, log and report."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from opspec.core.spec import Spec
from opspec.jobs.findings import Finding
from opspec.report import markdown
from opspec.storage.folder import Contents, Folder

_FILES = ("spec.yaml", "repro.py", "repro_card.py", "minimal.mlir", "minimal.log", "report.md", "compile.sh")


class ResultFolder:
    def __init__(self, path: Path, force: bool = False) -> None:
        self.path, self._folder = path, Folder(path, force)

    @contextlib.contextmanager
    def opened(self, spec: Spec) -> Iterator[None]:
        with self._folder.locked(_FILES):
            yield

    def keep(self, finding: Finding) -> None:
        self._folder.write({**finding.files, "report.md": markdown.report(finding)})

    def keep_interrupted(self, files: Contents) -> None:
        self._folder.write({**files, "report.md": markdown.INTERRUPTED})
