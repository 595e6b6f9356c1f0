"""The record in a folder of whose result it is, and of which files in it opspec wrote."""

import hashlib
import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from opspec.core.spec import Spec

MANIFEST = ".opspec.json"
_FAR = "@"  # starts a place that is written as a digest
_ABOVE_ALL_PROJECTS = ("/", "/home", "/Users")

# The first release also recorded helpers and data that it had only found in the folder.
# Of its records, these alone are surely of files that it wrote.
_SURELY_WRITTEN = (
    "spec.yaml", "repro.py", "repro_card.py", "minimal.mlir", "minimal.log", "report.md", "report.html",
    "compile.sh", "test.mlir", "lit.cfg.py", "passes",
)  # fmt: skip


def digest(content: str | Path) -> str:
    if isinstance(content, str):
        return hashlib.sha256(content.encode(errors="replace")).hexdigest()[:16]
    with content.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def place_of(path: Path, folder: Path) -> str:
    """The way from a folder to a file, as ../../specs/conv.yaml.

    Manifests get committed, so they must not spell out a path of the machine. If the two lie in
    unrelated trees, the way would do that, and a digest stands for it: @5d41402abc4b2a76/conv.yaml.
    """
    home, folder = path.absolute().parent.resolve(), folder.resolve()
    way = os.path.relpath(home, folder)
    unrelated = os.path.commonpath([home, folder]) in _ABOVE_ALL_PROJECTS
    return Path(_FAR + digest(way) if unrelated else way, path.name).as_posix()


@dataclass(frozen=True)
class Owner:
    """The job whose result a folder is, and what that job worked on."""

    job: str
    spec: str = ""  # see `place_of`; empty for a job on many specs
    part: str = ""  # which of several specs in that file
    content: str = field(default="", compare=False)  # a digest, by which a spec is known after a move

    @classmethod
    def of(cls, job: str, source: Spec | str, folder: Path) -> Self:
        """`source` is a spec, or any text that names what the job works on, such as a command."""
        if isinstance(source, str):
            return cls(job, source and _FAR + digest(source))
        content = digest(json.dumps(source.data, sort_keys=True, default=str))
        return cls(job, place_of(source.path, folder), source.name.removeprefix(source.path.stem), content)

    def has_moved_to(self, other: "Owner", folder: Path) -> bool:
        """Whether `other` is this job again, after its spec or its folder was moved or renamed."""
        is_gone = not self.spec.startswith(_FAR) and not os.path.lexists(folder / self.spec)
        return is_gone and (self.job, self.content) == (other.job, other.content)

    def describe(self, folder: Path) -> str:
        if not self.spec:
            return f"`{self.job}`"
        if self.spec.startswith(_FAR):
            return f"`{self.job}` on another {self.spec.partition('/')[2] or 'input'}"
        return f"`{self.job} {os.path.relpath(folder.resolve() / self.spec)}{self.part.replace('-', '#')}`"


@dataclass(frozen=True)
class Manifest:
    owner: Owner | None = None
    # For each file, the digests that it may have: two while it is being replaced.
    files: dict[str, list[str]] = field(default_factory=dict)
    doubtful: dict[str, list[str]] = field(default_factory=dict)  # the same, for files that may be the user's
    confirmed: bool = False  # whether the folder holds a result that was confirmed in a new process
    inherited: bool = False  # from the first release, whose owner is only a guess

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        """A record that cannot be read claims nothing."""
        try:
            record = json.loads((folder / MANIFEST).read_bytes())
            if "job" not in record:
                return _inherited(record, folder)
            owner = Owner(*(str(record.get(key, "")) for key in ("job", "spec", "part", "content")))
            files, doubtful = _inside(record["files"]), _inside(record.get("doubtful", {}))
            return cls(owner, files, doubtful, bool(record.get("confirmed")), bool(record.get("inherited")))
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            return cls()

    def text(self) -> str:
        assert self.owner
        record = vars(self.owner) | {
            key: getattr(self, key) for key in ("confirmed", "inherited", "doubtful")
        }
        said = {key: value for key, value in record.items() if value}
        return json.dumps(said | {"files": dict(sorted(self.files.items()))}) + "\n"


def _inside(files: dict[str, Any]) -> dict[str, list[str]]:
    """A record may come from a repository, so it is not trusted to name anything outside its folder."""
    return {
        name: list(known) for name, known in files.items() if ".." not in Path(name).parts and name[:1] != "/"
    }


def _inherited(record: dict[str, Any], folder: Path) -> Manifest:
    """The first release named no job, but each of its jobs left a file that no other did."""
    claimed, source = _inside(record["files"]), str(record.get("source") or "")
    if source:
        owner = Owner("generate", source)
    else:
        owner = Owner(
            "minimize" if "spec.yaml" in claimed else "fuzz" if "report.html" in claimed else "explain"
        )
    files = {name: known for name, known in claimed.items() if name.partition("/")[0] in _SURELY_WRITTEN}
    doubtful = {name: known for name, known in claimed.items() if name not in files}
    report = folder / "report.md"
    confirmed = report.is_file() and b"\n- Confirmed by running" in report.read_bytes()
    return Manifest(owner, files, doubtful, confirmed, inherited=True)
