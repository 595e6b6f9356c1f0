"""Writes a job's folder, and never destroys a file of the user's or the result of another job.

A file is opspec's *own* while it is exactly as opspec wrote it. Every other file is the user's:
one that was there before, one that was edited since, a link. A *doubtful* file may be either,
so it is never removed, and is set aside before it is replaced.
"""

import contextlib
import fcntl
import itertools
import os
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Self

from opspec.core.errors import OpspecError
from opspec.storage.manifest import MANIFEST, Manifest, Owner, digest

_PARTIAL = ".opspec-partial"
_CURE = "choose another --out, or use --force"
Contents = Mapping[str, str | Path]  # text, or a file to copy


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
        raise OpspecError(f"cannot write {path}: {error.strerror}") from None
    finally:
        partial.unlink(missing_ok=True)


def numbered(path: Path) -> Iterator[Path]:
    """conv, conv.2, conv.3, ..."""
    return itertools.chain([path], (path.with_name(f"{path.name}.{n}") for n in itertools.count(2)))


class Folder:
    def __init__(self, path: Path, owner: Owner, force: bool = False) -> None:
        """`force` takes the folder from another owner, and overwrites any file of a name that is written."""
        self.path, self.owner, self.force = path, owner, force

    def other_owner(self) -> Owner | None:
        """Whose result is here, if it is not this owner's."""
        manifest = Manifest.read(self.path)
        held = manifest.owner
        if not held or not any(self._is_own(name, manifest.files) for name in manifest.files):
            return None
        if manifest.inherited:  # it knows no spec, and its `isolate` wrote the same files as `minimize`
            return None if held.job == self.owner.job.replace("isolate", "minimize") else held
        return None if held == self.owner or held.has_moved_to(self.owner, self.path) else held

    @contextlib.contextmanager
    def locked(self, names: Iterable[str]) -> Iterator[Self]:
        """Refuses before the work starts if the folder, or one of these names, could not be written."""
        with lock(self.path):
            self._refuse(names, Manifest.read(self.path))
            yield self

    def stale(self, contents: Contents, keep: Collection[str] = ()) -> list[str]:
        """The files that `write` would change or remove."""
        changed = [name for name, content in contents.items() if self._digest(name) != digest(content)]
        files = Manifest.read(self.path).files
        unwanted = sorted(files.keys() - contents.keys() - set(keep))
        return changed + [name for name in unwanted if self._is_own(name, files)]

    def write(self, contents: Contents, keep: Collection[str] = (), confirmed: bool = False) -> list[str]:
        """Also removes its own files of an earlier write, but for `keep`. Gives the names that changed."""
        old, stale, other = Manifest.read(self.path), self.stale(contents, keep), self.other_owner()
        if other and not stale and not self.force:
            return []
        self._refuse([name for name in stale if name in contents], old)
        if other and other.job != self.owner.job:  # its other files may be this job's input
            old, stale = Manifest(), [name for name in stale if name in contents]
        new = replace(self._claims(old, contents, stale, keep), confirmed=confirmed)
        if stale:  # killed midway, each file is still known as opspec's, old or new
            both = {n: [*old.files.get(n, ()), *new.files.get(n, ())] for n in old.files | new.files}
            self._record(
                replace(new, files=both, doubtful=old.doubtful, confirmed=confirmed or old.confirmed)
            )
        for name in stale:
            if name not in contents:
                self._unlink(name)
                continue
            if self._is_own(name, old.doubtful):
                self._set_aside(name)
            write_atomically(self.path / name, contents[name])
        self._record(new)
        return stale

    def _claims(self, old: Manifest, contents: Contents, stale: list[str], keep: Collection[str]) -> Manifest:
        """Which files are opspec's after a write. A helper that was in place already does not become so."""
        files = {name: old.files[name] for name in keep if name in old.files}
        doubtful = dict(old.doubtful)
        for name, content in contents.items():
            if name in stale or isinstance(content, str):
                files[name] = [digest(content)]
                doubtful.pop(name, None)
            elif self._is_own(name, old.files):
                # Once a spec reads opspec's copy of a file, that may be the only one left.
                is_read_here = content.samefile(self.path / name)
                (doubtful if is_read_here else files)[name] = [digest(content)]
        return Manifest(self.owner, files, doubtful)

    def amend(self, name: str, text: str) -> None:
        """Replaces one file of the result that is here, and leaves the rest of it, and its owner, alone."""
        old = Manifest.read(self.path)
        self._refuse([name], old)
        old = replace(old, owner=old.owner or self.owner)
        self._record(replace(old, files=old.files | {name: [*old.files.get(name, ()), digest(text)]}))
        write_atomically(self.path / name, text)
        self._record(replace(old, files=old.files | {name: [digest(text)]}))

    def remove(self) -> list[str]:
        """Removes its own files. Gives those that stay because someone has edited them."""
        files = Manifest.read(self.path).files
        for name in files:
            if self._is_own(name, files):
                self._unlink(name)
        (self.path / MANIFEST).unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            self.path.rmdir()
        return [name for name in files if os.path.lexists(self.path / name)]

    def _refuse(self, names: Iterable[str], manifest: Manifest) -> None:
        if self.force:
            return
        if other := self.other_owner():
            raise OpspecError(f"{self.path} holds the result of {other.describe(self.path)}; {_CURE}")
        # Beside the user's specs, a doubtful file is probably theirs.
        has_specs = manifest.doubtful and any(path.name != "spec.yaml" for path in self.path.glob("*.y*ml"))
        replaceable = manifest.files if has_specs else manifest.files | manifest.doubtful
        for name in names:
            if os.path.lexists(self.path / name) and not self._is_own(name, replaceable):
                raise OpspecError(f"{self.path / name} was written or edited by hand; move it, {_CURE}")

    def _record(self, manifest: Manifest) -> None:
        if self._digest(MANIFEST) != digest(manifest.text()):
            write_atomically(self.path / MANIFEST, manifest.text())

    def _set_aside(self, name: str) -> None:
        free = next(path for path in numbered(self.path / f"{name}.orig") if not os.path.lexists(path))
        (self.path / name).rename(free)

    def _unlink(self, name: str) -> None:
        (self.path / name).unlink()
        with contextlib.suppress(
            OSError
        ):  # the folders that held it go too, up to the first that is not empty
            for inner in Path(name).parents[:-1]:
                (self.path / inner).rmdir()

    def _digest(self, name: str) -> str | None:
        return digest(self.path / name) if (self.path / name).is_file() else None

    def _is_own(self, name: str, files: Mapping[str, list[str]]) -> bool:
        if name not in files or os.path.realpath(self.path / name) != str(self.path.resolve() / name):
            return False  # opspec makes no links
        return self._digest(name) in files[name]
