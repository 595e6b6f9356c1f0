"""The folder of a sweep: its page, its rows as JSON, and a result folder for each failure."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path

from opspec.jobs.sweep_rows import Sweep
from opspec.report import coverage
from opspec.report.result_folder import ResultFolder, free_folder
from opspec.report.suite import SWEEP_ROWS
from opspec.storage.folder import Folder
from opspec.storage.manifest import Owner

_PAGE = "report.html"


class SweepFolder:
    def __init__(self, path: Path, sources: str, force: bool = False) -> None:
        """`sources` is a text that says what was swept."""
        self.path, self._sources = path, sources
        self._folder = Folder(path, Owner.of("sweep", sources, path), force)

    @contextlib.contextmanager
    def opened(self) -> Iterator[None]:
        with self._folder.locked([_PAGE, SWEEP_ROWS]):
            yield

    def shelf(self, name: str) -> ResultFolder:
        path = free_folder(self.path / name, "sweep", self._sources)
        return ResultFolder(path, self._folder.force, "sweep", self._sources)

    def keep(self, sweep: Sweep) -> None:
        rows = "".join(json.dumps(row.to_json()) + "\n" for row in sweep.rows)
        self._folder.write({_PAGE: coverage.page(sweep), SWEEP_ROWS: rows})
