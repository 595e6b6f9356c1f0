"""What `generate` did with each spec, and its memory of that between runs."""

import contextlib
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import opspec
from opspec.backends.registry import target_names
from opspec.core.errors import OpspecError
from opspec.storage.folder import write_atomically
from opspec.storage.manifest import MANIFEST, Manifest
from opspec.storage.store import key_of
from opspec.trial.toolchain import Toolchain, cache_folder, installed

_CODES = {"stale": 1, "unknown": 2, "failed": 2}


@dataclass(frozen=True)
class Generated:
    spec: str
    out: Path | None
    status: str  # written, fresh or removed; with --check stale or unknown; or failed
    notes: list[str] = field(default_factory=list)
    reads: list[Path] = field(default_factory=list, repr=False)  # files besides the spec
    settled: bool = field(default=False, repr=False)  # whether nothing would change with more tools

    @property
    def exit_code(self) -> int:
        return _CODES.get(self.status, 0)

    def to_json(self) -> dict[str, Any]:
        return {
            "spec": self.spec,
            "out": self.out and str(self.out),
            "status": self.status,
            "notes": self.notes,
        }


class Index:
    """What an earlier run found fresh. It lives in the user's cache, as it holds times and paths."""

    def __init__(self, out: Path, toolchain: Toolchain, *options: object) -> None:
        self._path = cache_folder("generate") / f"{key_of(str(out.resolve()))}.json"
        self.folders: set[Path] = set()  # those of this run's specs
        self.complete: set[Path] = set()  # the spec files all of whose folders are known
        self._changed = False
        try:
            self._entries: dict[str, Any] = json.loads(self._path.read_bytes())
        except (OSError, ValueError):
            self._entries = {}
        own = sorted(Path(opspec.__file__).parent.rglob("*.py"))
        self._usable = toolchain.sealed
        tools = toolchain.versions, toolchain.stamp, [installed(name) for name in target_names()]
        self._setting = key_of(_stats(own), tools, options, str(out), os.getcwd())
        self._keys: dict[Path, str] = {}

    def recall(self, path: Path, folder: Path) -> list[Generated] | None:
        entry = self._entries.get(str(path))
        # Taken before the spec is read, so that an edit during the run is seen by the next.
        self._keys[path] = key_of(self._setting, str(folder), _stats([path]))
        if not (self._usable and entry and entry["key"] == self._keys[path]):
            return None
        if entry["stats"] != _stats(entry["files"]):
            return None
        return self._note(
            path, [Generated(spec, Path(out), "fresh", notes) for spec, out, notes in entry["results"]]
        )

    def remember(self, path: Path, results: list[Generated]) -> None:
        self._note(path, results)
        if all(result.settled and not result.exit_code for result in results):
            written = [
                r.out / name for r in results if r.out for name in (MANIFEST, *Manifest.read(r.out).files)
            ]
            watched = [str(file) for file in (*written, *(read for r in results for read in r.reads))]
            self._changed = True
            self._entries[str(path)] = {
                "key": self._keys[path],
                "files": watched,
                "stats": _stats(watched),
                "results": [(result.spec, str(result.out), result.notes) for result in results],
            }

    def _note(self, path: Path, results: list[Generated]) -> list[Generated]:
        self.folders |= {result.out for result in results if result.out}
        if all(result.out for result in results):
            self.complete.add(path)
        return results

    def save(self) -> None:
        if self._changed:
            with contextlib.suppress(OSError, OpspecError):  # without it, the next run is only slower
                write_atomically(self._path, json.dumps(self._entries))


def _stats(paths: Sequence[str | Path]) -> list[list[int]]:
    """The time of change moves with every write, also one that restores the time of modification."""
    found = []
    for path in paths:
        try:
            stat = os.stat(path)
            found.append([stat.st_ctime_ns, stat.st_size, stat.st_ino])
        except OSError:
            found.append([])
    return found
