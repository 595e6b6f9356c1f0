"""The folder of a campaign: its page, and a result folder for each finding."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from opspec.jobs.fuzz import Campaign
from opspec.report import html
from opspec.report.result_folder import ResultFolder
from opspec.storage.folder import Folder


class CampaignFolder:
    def __init__(self, path: Path, force: bool = False) -> None:
        self.path, self._folder = path, Folder(path, force)

    @contextlib.contextmanager
    def opened(self) -> Iterator[None]:
        with self._folder.locked(["report.html"]):
            yield

    def shelf(self, name: Path) -> ResultFolder:
        return ResultFolder(self.path / name, self._folder.force)

    def keep(self, campaign: Campaign) -> None:
        self._folder.write({"report.html": html.report(campaign)})
