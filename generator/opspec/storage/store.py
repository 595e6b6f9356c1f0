"""Trials on disk, so that a killed run resumes where it was."""

import contextlib
import hashlib
import json
import sqlite3
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

from opspec.core.errors import OpspecError

STORE = ".trials.sqlite"  # its name in a result folder
VERSION = 1
_TABLE = """
CREATE TABLE IF NOT EXISTS trials (
    key TEXT NOT NULL,          -- of the script and the toolchain
    attempt INTEGER NOT NULL,   -- a flaky case is run more than once
    scope TEXT,                 -- if set, the trial holds only until this job has finished
    observation TEXT NOT NULL,  -- JSON
    PRIMARY KEY (key, attempt)
) WITHOUT ROWID
"""


def key_of(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:32]


class Store:
    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.Lock()
        path.parent.mkdir(parents=True, exist_ok=True)
        with self._translating_errors():
            self._db = sqlite3.connect(path, timeout=60, isolation_level=None, check_same_thread=False)
            ((version,),) = self._db.execute("PRAGMA user_version")
            if version > VERSION:
                raise OpspecError(
                    f"{path} is of version {version}, from a newer opspec; upgrade, or use another --out"
                )
            # A write-ahead log would be quicker, but it needs shared memory, and so does not work on a
            # network file system (sqlite.org/wal.html). A store that has one is converted here.
            self._db.execute("PRAGMA journal_mode = DELETE")
            # Waiting for the disk would add 20 ms to each trial. The journal survives kill -9 without
            # that; only a power cut can spoil the file, and its trials can be run again.
            self._db.execute("PRAGMA synchronous = OFF")
            self._db.executescript(f"{_TABLE}; PRAGMA user_version = {VERSION}")

    def get(self, key: str, attempt: int) -> dict[str, Any] | None:
        rows = self._run("SELECT observation FROM trials WHERE key = ? AND attempt = ?", key, attempt)
        return json.loads(rows[0][0]) if rows else None

    def put(self, key: str, attempt: int, scope: str | None, observation: dict[str, Any]) -> None:
        self._run(
            "INSERT OR REPLACE INTO trials VALUES (?, ?, ?, ?)", key, attempt, scope, json.dumps(observation)
        )

    def forget(self, scope: str) -> None:
        self._run("DELETE FROM trials WHERE scope = ?", scope)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._db.close()

    def _run(self, statement: str, *values: Any) -> list[Any]:
        with self._lock, self._translating_errors():
            return self._db.execute(statement, values).fetchall()

    @contextlib.contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            is_spoilt = type(error) is sqlite3.DatabaseError  # its subclasses are for locks and full disks
            cure = "; delete it, and the trials will run anew" if is_spoilt else ""
            raise OpspecError(f"{self._path}: {error}{cure}") from None
