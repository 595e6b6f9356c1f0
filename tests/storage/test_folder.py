import json
import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opspec.core.errors import OpspecError
from opspec.core.spec import Spec
from opspec.storage.folder import Folder
from opspec.storage.manifest import MANIFEST, Owner

NAMES = st.sampled_from(["repro.py", "mine.py", "data/x.npy"])
TEXTS = st.sampled_from(["one", "two"])
OWNERS = st.sampled_from([Owner("minimize", "@1/a.yaml"), Owner("minimize", "@2/a.yaml"), Owner("explain")])
STEPS = st.one_of(
    st.tuples(st.just("the user writes"), NAMES, TEXTS),
    st.tuples(st.just("opspec writes"), OWNERS, st.dictionaries(NAMES, TEXTS | st.none()), st.booleans()),
    st.tuples(st.just("opspec removes")),
)


def texts(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != MANIFEST)
    return {str(path.relative_to(folder)): path.read_text() for path in files}


@settings(max_examples=400)
@given(st.lists(STEPS, min_size=3, max_size=10))
def test_only_force_touches_what_is_anothers_and_only_by_name(steps):
    with tempfile.TemporaryDirectory() as name:
        path, writers = Path(name), {}
        for action, *arguments in steps:
            before = texts(path)
            if action == "the user writes":
                file, text = arguments
                (path / file).parent.mkdir(parents=True, exist_ok=True)
                (path / file).write_text(f"my {text}")
                writers[file] = "user"
                continue
            if action == "opspec removes":
                Folder(path, Owner("generate")).remove()
                assert all(texts(path)[file] == before[file] for file in before if writers[file] == "user")
                writers = dict.fromkeys(texts(path), "user")
                continue
            owner, files, force = arguments
            # None is a helper that lies in the folder itself.
            contents = {file: text or path / file for file, text in files.items() if text or file in before}
            try:
                Folder(path, owner, force).write(contents)
            except OpspecError:
                assert not force and texts(path) == before
                continue
            after = texts(path)
            assert all(after[file] == (files[file] or before[file]) for file in contents)
            for file, text in before.items():
                writer = writers[file]
                takes_over = force and (file in contents or (writer != "user" and writer.job == owner.job))
                assert writer == owner or takes_over or text in (after.get(file), after.get(f"{file}.orig"))
            writers |= {file: owner for file in after if after[file] != before.get(file)}
            writers |= {file: owner for file in contents if force and writers[file] != "user"}


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, lambda path: path.symlink_to("nowhere")])
def test_what_is_no_plain_file_is_the_users(tmp_path, make):
    make(tmp_path / "repro.py")
    with pytest.raises(OpspecError, match="by hand"):
        Folder(tmp_path, Owner("minimize")).write({"repro.py": "text"})
    assert os.listdir(tmp_path) == ["repro.py"] and not (tmp_path / "repro.py").is_file()


def test_nothing_is_removed_through_a_link_or_outside_the_folder(tmp_path):
    folder = Folder(tmp_path / "out", Owner("explain"))
    folder.write({"passes/1.txt": "dump"})
    (tmp_path / "out" / "passes").rename(tmp_path / "kept")
    (tmp_path / "out" / "passes").symlink_to(tmp_path / "kept")
    record = json.loads((folder.path / MANIFEST).read_text())
    known = record["files"]["passes/1.txt"]
    record["files"] |= {"../kept/1.txt": known, str(tmp_path / "kept/1.txt"): known}
    (folder.path / MANIFEST).write_text(json.dumps(record))
    folder.write({"report.md": "text"})
    assert (tmp_path / "kept" / "1.txt").read_text() == "dump"


def test_a_folder_follows_its_spec_but_no_twin_of_it(tmp_path):
    def folder(name, op="x + 1"):
        spec = Spec({"op": op}, tmp_path / name, Path(name).stem)
        return Folder(tmp_path / "out", Owner.of("minimize", spec, tmp_path / "out"))

    (tmp_path / "a.yaml").touch()
    folder("a.yaml").write({"repro.py": "text"})
    assert not folder("a.yaml", "x + 2").other_owner()
    assert folder("b.yaml").other_owner().spec == "../a.yaml"
    (tmp_path / "a.yaml").rename(tmp_path / "b.yaml")
    assert not folder("b.yaml").other_owner() and folder("b.yaml", "x + 2").other_owner()


def test_a_manifest_spells_out_no_far_path(tmp_path):
    spec = Spec({}, Path("/srv/secret/op.yaml"), "op")
    Folder(tmp_path, Owner.of("generate", spec, tmp_path)).write({"repro.py": "text"})
    assert "secret" not in (tmp_path / MANIFEST).read_text()
