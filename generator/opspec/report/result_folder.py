"""The folder of one result: its spec, script, MLIR, log and report."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from opspec.core.spec import Spec
from opspec.jobs.findings import Finding
from opspec.report import markdown
from opspec.storage.folder import Contents, Folder, numbered
from opspec.storage.manifest import Manifest, Owner

DEFAULT_OUT = Path("opspec-out")
_FILES = ("spec.yaml", "repro.py", "repro_card.py", "minimal.mlir", "minimal.log", "report.md", "compile.sh")
_UNCONFIRMED = "unconfirmed"  # the inner folder for a result that may not replace a confirmed one
_EARLIER = ".earlier"  # and that for a copy of a result whose spec is not known


def free_folder(wanted: Path, job: str, source: Spec | str) -> Path:
    """Of conv, conv.2, ...: the one with this job's earlier result, or else the first with no other's."""
    earlier = (path for path in sorted(wanted.parent.glob("*")) if path.name.startswith(f"{wanted.name}."))
    for path in earlier:
        if path.suffix[1:].isdecimal() and Manifest.read(path).owner == Owner.of(job, source, path):
            return path
    return next(
        path for path in numbered(wanted) if not Folder(path, Owner.of(job, source, path)).other_owner()
    )


def default_out(name: str, job: str, source: Spec | str) -> Path:
    """opspec-out/op for a/op.yaml, and then opspec-out/op.2 for b/op.yaml."""
    return free_folder(DEFAULT_OUT / name, job, source)


class ResultFolder:
    def __init__(
        self, path: Path, force: bool = False, job: str = "minimize", source: Spec | str | None = None
    ) -> None:
        """`source` is what the result belongs to, if not the spec that is opened; see `Owner.of`."""
        self.path, self._force, self._job, self._source = path, force, job, source

    @contextlib.contextmanager
    def opened(self, spec: Spec) -> Iterator[None]:
        self._folder = Folder(self.path, self._owner(spec), self._force)
        with self._folder.locked(_FILES):
            yield

    def _owner(self, spec: Spec) -> Owner:
        """`minimize bug/spec.yaml --out bug` goes on with the result, which stays that of its first spec."""
        manifest = Manifest.read(self.path)
        goes_on = "spec.yaml" in manifest.files and spec.path.resolve() == (self.path / "spec.yaml").resolve()
        if goes_on and manifest.owner and not manifest.inherited:
            return manifest.owner
        return Owner.of(self._job, self._source or spec, self.path)

    def keep(self, finding: Finding) -> None:
        """Afterwards `path` is the folder that the finding went into."""
        folder, aside = self._folder, Folder(self.path / _UNCONFIRMED, self._folder.owner)
        if not finding.confirmed and self._holds_confirmed():
            folder = aside
        else:
            self._copy_inherited()
        self.path = folder.path
        contents = {**finding.files, "report.md": markdown.report(finding)}
        try:
            folder.write(contents, confirmed=finding.confirmed)
        except KeyboardInterrupt:  # half of one result and half of another is worse than a moment's wait
            folder.write(contents, confirmed=finding.confirmed)
            raise
        if finding.confirmed and Manifest.read(aside.path).owner == aside.owner:
            aside.remove()

    def keep_interrupted(self, files: Contents) -> None:
        """A confirmed result stays as it is; the trial store has what the next run needs to go on."""
        if not self._holds_confirmed():
            self._folder.write({**files, "report.md": markdown.INTERRUPTED})

    def _copy_inherited(self) -> None:
        """The first release did not record a result's spec, so the result to be replaced may be another's."""
        manifest = Manifest.read(self.path)
        if manifest.inherited and manifest.confirmed:
            paths = {name: self.path / name for name in manifest.files | manifest.doubtful}
            copies = {name: path for name, path in paths.items() if path.is_file()}
            Folder(self.path / _EARLIER, self._folder.owner).write(copies)

    def _holds_confirmed(self) -> bool:
        return Manifest.read(self.path).confirmed and (self.path / "repro.py").is_file()
