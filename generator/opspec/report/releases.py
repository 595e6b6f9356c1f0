"""The answer of `bisect`, as a section of a report.md."""

import re
from dataclasses import replace
from pathlib import Path

from opspec.core.spec import Spec
from opspec.jobs.bisection import Bisection
from opspec.report.markdown import inline_code
from opspec.report.result_folder import default_out
from opspec.storage.folder import Folder
from opspec.storage.manifest import Manifest, Owner

_REPORT = "report.md"
_MOST_DETAIL = 200  # characters of a failure, in a table


class ReleasesReport:
    def __init__(
        self, spec: Spec, out: Path | None = None, force: bool = False, is_changed: bool = False
    ) -> None:
        """Refuses at once if the report could not be written. `is_changed` means by --set."""
        is_result = spec.path.name == "spec.yaml" and "spec.yaml" in Manifest.read(spec.path.parent).files
        result = spec.path.parent if is_result and not is_changed else None
        path = out or result or default_out(f"{spec.name}-bisect", "bisect", spec)
        owner, held = Owner.of("bisect", spec, path), Manifest.read(path).owner
        # The spec's own result gains a section, and stays the result of the job that wrote it.
        if held and not is_changed and _is_result_of(spec, path, held, result):
            owner = held
        self._folder, self._title = Folder(path, owner, force), f"# {inline_code(spec.label)}\n"
        with self._folder.locked([_REPORT]):
            pass

    def keep(self, found: Bisection) -> Bisection:
        """Gives it with its folder."""
        with self._folder.locked([_REPORT]) as folder:
            path = folder.path / _REPORT
            if folder.other_owner():  # --force has taken the folder
                folder.write({_REPORT: _with_section(self._title, found)})
            else:
                folder.amend(
                    _REPORT, _with_section(path.read_text() if path.is_file() else self._title, found)
                )
        return replace(found, out=folder.path)


def _is_result_of(spec: Spec, path: Path, held: Owner, its_folder: Path | None) -> bool:
    if its_folder and its_folder.resolve() == path.resolve():
        return True
    return not Folder(path, Owner.of(held.job, spec, path)).other_owner()


def _with_section(report: str, found: Bisection) -> str:
    """In place of an earlier answer about the same package."""
    heading = f"## Releases of {found.package}"
    rows = [
        f"| {release} | {result.verdict} | {_cell('; '.join(result.details))} |"
        for release, result in found.results.items()
    ]
    table = ["| Release | Verdict | Details |", "|---|---|---|", *rows]
    section = "\n".join([heading, "", *(f"- {sentence}" for sentence in found.sentences()), "", *table])
    rest = re.sub(rf"^{re.escape(heading)}\n\n(?:- .*\n)+\n(?:\|.*\n)+\n?", "", report, flags=re.MULTILINE)
    return f"{rest.rstrip()}\n\n{section}\n"


def _cell(text: str) -> str:
    return inline_code(text[:_MOST_DETAIL]).replace("|", "\\|") if text else ""
