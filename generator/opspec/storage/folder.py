"""Writes a folder atomically, and never destroys a file that opspec did not write as it is."""

import contextlib
import fcntl
import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Self

from opspec.core.errors import OpspecError

MANIFEST = ".opspec.json"
_PARTIAL = ".opspec-partial"
Contents = Mapping[str, str | Path]  # text, or a file to copy


def digest(content: str | Path) -> str:
    if isinstance(content, str):
        return hashlib.sha256(content.encode(errors="replace")).hexdigest()[:16]
    with content.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


@contextlib.contextmanager
def lock(path: Path) -> Iterator[None]:
    """A second run in the same folder waits. The kernel lets go if this one is killed."""
    path.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(path, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def write_atomically(path: Path, content: str | Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(_PARTIAL)
    try:
        if isinstance(content, str):
            partial.write_bytes(content.encode(errors="replace"))
        else:
            shutil.copyfile(content, partial)
        partial.replace(path)
    except OSError as error:
        partial.unlink(missing_ok=True)
        raise OpspecError(f"cannot write {path}: {error.strerror}") from None


class Folder:
    def __init__(self, path: Path, force: bool = False) -> None:
        self.path, self.force = path, force

    @contextlib.contextmanager
    def locked(self, names: Iterable[str]) -> Iterator[Self]:
        """Refuses before the work starts if one of these names could not be written."""
        with lock(self.path):
            self._refuse([name for name in names if self._is_foreign(name)])
            yield self

    def manifest(self) -> dict[str, list[str]]:
        """For each file written here, the digests that it may have."""
        try:
            files = json.loads((self.path / MANIFEST).read_bytes())["files"]
            # It may come from a repository, so it is not trusted to name anything outside the folder.
            return {
                name: list(known) for name, known in files.items() if ".." not in name and name[:1] != "/"
            }
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            return {}

    def stale(self, contents: Contents, keep: Iterable[str] = ()) -> list[str]:
        """The files that `write` would change or remove."""
        changed = [name for name, content in contents.items() if self._digest(name) != digest(content)]
        unwanted = self.manifest().keys() - contents.keys() - set(keep)
        return changed + sorted(name for name in unwanted if self._digest(name))

    def write(self, contents: Contents, keep: Iterable[str] = (), source: str | None = None) -> list[str]:
        """Also removes what an earlier write left, but for `keep`. Gives the names that changed."""
        old, stale = self.manifest(), self.stale(contents, keep)
        self._refuse([name for name in stale if name in contents and self._is_foreign(name)])
        new = {name: old[name] for name in keep if name in old} | {
            n: [digest(c)] for n, c in contents.items()
        }
        unwanted = [name for name in stale if name not in contents and not self._is_foreign(name)]
        if old and stale:  # killed midway, each file is still known as opspec's, old or new
            self._record({name: [*old.get(name, ()), *new.get(name, ())] for name in old | new}, source)
        elif stale:
            self._record(new, source)
        for name in stale:
            if name in contents:
                write_atomically(self.path / name, contents[name])
        for name in unwanted:
            (self.path / name).unlink()
        if (old and stale) or (old != new and not stale):
            self._record(new, source)
        return stale

    def source(self) -> str | None:
        """The spec that `generate` made this folder from."""
        with contextlib.suppress(OSError, ValueError, AttributeError):
            return str(json.loads((self.path / MANIFEST).read_bytes()).get("source") or "") or None
        return None

    def remove(self) -> list[str]:
        """Gives the files that stay because someone has edited them."""
        edited = [name for name in self.manifest() if self._is_foreign(name)]
        for name in [*(name for name in self.manifest() if name not in edited), MANIFEST]:
            (self.path / name).unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            self.path.rmdir()
        return edited

    def _record(self, files: dict[str, list[str]], source: str | None) -> None:
        record = {"source": source, "files": dict(sorted(files.items()))}
        write_atomically(self.path / MANIFEST, json.dumps(record) + "\n")

    def _digest(self, name: str) -> str | None:
        return digest(self.path / name) if (self.path / name).is_file() else None

    def _is_foreign(self, name: str) -> bool:
        return not self.force and self._digest(name) not in (None, *self.manifest().get(name, ()))

    def _refuse(self, names: list[str]) -> None:
        if names:
            path = self.path / names[0]
            raise OpspecError(
                f"{path} was written or edited by hand; move it, choose another --out, or use --force"
            )
