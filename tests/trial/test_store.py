import sqlite3

import pytest

from opspec import OpspecError
from opspec.core.observation import Observation
from opspec.storage.store import Store

# As version 1 wrote it. Every later version must read this.
VERSION_1 = """
CREATE TABLE trials (key TEXT NOT NULL, attempt INTEGER NOT NULL, scope TEXT, observation TEXT NOT NULL,
                     PRIMARY KEY (key, attempt)) WITHOUT ROWID;
INSERT INTO trials VALUES ('k', 0, NULL, '{"ran_on": "xla:cpu", "seconds": 0.1, "failure": {"kind": "signal",
  "stage": "compile", "signature": "SIGSEGV", "text": "", "signal": "SIGSEGV"}, "obstacle": null, "aside": "", "log": ""}');
PRAGMA user_version = 1;
"""


def test_a_store_of_version_1_opens(tmp_path):
    sqlite3.connect(tmp_path / "s").executescript(VERSION_1)
    with Store(tmp_path / "s") as store:
        assert Observation.from_json(store.get("k", 0)).finding.signal == "SIGSEGV"
        assert store.get("k", 1) is None


def test_a_newer_or_broken_store_is_refused_and_kept(tmp_path):
    sqlite3.connect(tmp_path / "new").executescript("PRAGMA user_version = 99")
    (tmp_path / "junk").write_text("not a database" * 100)
    for name, words in (("new", "newer opspec"), ("junk", "not a database")):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(OpspecError, match=words):
            Store(tmp_path / name)
        assert (tmp_path / name).read_bytes() == before


def test_a_store_needs_no_shared_memory_so_it_works_on_a_network_file_system(tmp_path):
    """The first release wrote ahead to a log. A killed run left its last trials only there."""
    old = sqlite3.connect(tmp_path / "old")
    old.executescript(f"PRAGMA journal_mode = WAL; {VERSION_1}")
    (tmp_path / "copy").mkdir()
    for name in ("old", "old-wal"):
        (tmp_path / "copy" / name).write_bytes((tmp_path / name).read_bytes())
    old.close()
    with Store(tmp_path / "copy" / "old") as store:
        store.put("new", 0, None, {"ran_on": ""})
        assert store.get("k", 0) and store.get("new", 0)
        assert [path.name for path in (tmp_path / "copy").iterdir()] == ["old"]
