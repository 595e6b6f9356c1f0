"""The folder of a campaign: its page, and a result folder for each finding."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from opspec.core.spec import Spec
from opspec.jobs.campaign import Campaign
from opspec.report import html
from opspec.report.result_folder import ResultFolder, free_folder
from opspec.storage.folder import Folder
from opspec.storage.manifest import Owner


class CampaignFolder:
    def __init__(self, path: Path, force: bool = False) -> None:
        self.path, self._folder = path, Folder(path, Owner("fuzz"), force)

    @contextlib.contextmanager
    def opened(self) -> Iterator[None]:
        with self._folder.locked(["report.html"]):
            yield

    def shelf(self, name: Path, source: Spec | str) -> ResultFolder:
        path = free_folder(self.path / name, "fuzz", source)
        return ResultFolder(path, self._folder.force, "fuzz", source)

    def keep(self, campaign: Campaign) -> None:
        self._folder.write({"report.html": html.report(campaign)})
