"""The real commands, one after another in one folder."""

import json
import os
import random
import signal
import subprocess
import tarfile
import threading
import time
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import opspec
from helpers import OPSPEC, ROOT, calls, cli, cli_json, compiler, heed_ctrl_c, write_spec
from opspec.report.result_folder import ResultFolder, default_out


def tree(folder):
    """Without opspec's bookkeeping, whose names start with a dot, and without Python's."""
    paths = (path for path in folder.rglob("*") if path.is_file() and not path.name.startswith("."))
    return {path: path.read_bytes() for path in paths if path.suffix not in (".pyc", ".calls")}


def failing_spec(folder, name, op="mine.act(x)"):
    """It needs a helper and a file of values, and fails on the first trial."""
    folder.mkdir(exist_ok=True)
    (folder / "mine.py").write_text(f"def act(x):\n    return x + {len(folder.name)}\n")
    np.save(folder / "x.npy", np.ones(1, "float32"))
    inputs = {"x": {"shape": [1], "values": {"file": "x.npy"}}}
    return write_spec(folder, name, description=f"{folder.name} {name}", op=op, reference="-x", inputs=inputs)


class User:
    """Runs commands at random, and knows who made each file."""

    def __init__(self, home, seed):
        self.home, self.random = home, random.Random(seed)
        self.specs = [failing_spec(home, "a"), failing_spec(home, "op"), failing_spec(home / "sub", "op")]
        self.makers = dict.fromkeys(tree(home), "user")
        self.outcomes = Counter()

    def edit(self):
        spec = self.random.choice(self.specs)
        spec.write_text(spec.read_text() + "# edited\n")
        results = sorted(path for path in tree(self.home) if path.name in ("report.md", "repro.py"))
        for path in self.random.sample(results, min(len(results), self.random.randrange(2))):
            path.write_text("# my notes")
            self.makers[path] = "user"

    def rename(self):
        n = self.random.randrange(len(self.specs))
        old = self.specs[n]
        self.specs[n] = new = old.rename(old.with_stem(old.stem + "x"))
        self.makers = {p: (m[0], new) if m[1] == old else m for p, m in self.makers.items()} | {new: "user"}

    def command(self):
        job = self.random.choice(
            ["minimize", "minimize", "isolate", "explain", "generate", "generate", "fuzz"]
        )
        spec = self.random.choice(self.specs)
        out = self.home / self.random.choice([".", "sub", "op", "bug"])
        before = tree(self.home)
        try:
            if job == "generate":
                opspec.generate(spec.parent, out=out)
            elif job == "fuzz":
                opspec.fuzz([spec], out, budget=1)
            else:
                getattr(opspec, job)(spec, out)
            self.outcomes["done"] += 1
        except opspec.OpspecError as error:
            assert "choose another --out" in str(error)
            self.outcomes["refused"] += 1
        after = tree(self.home)
        for path in before.keys() | after.keys():
            if before.get(path) != after.get(path):
                # What `generate` writes, and a campaign's page, belong to all of their specs.
                maker = job, None if job == "generate" or path.suffix == ".html" else spec
                assert path not in before or self.makers[path] == maker, (path, job, spec, out)
                self.makers[path] = maker


@pytest.mark.parametrize("seed", range(2))
def test_random_commands_change_nothing_of_the_users_or_of_another_job(tmp_path, seed):
    user = User(tmp_path, seed)
    for _ in range(18):
        user.random.choices([user.command, user.edit, user.rename], weights=[8, 1, 1])[0]()
    assert user.outcomes["done"] and user.outcomes["refused"]


@pytest.fixture(scope="module")
def finding(tmp_path_factory):
    home = tmp_path_factory.mktemp("finding")
    return opspec.minimize(failing_spec(home, "a"), home / "bug")


def test_a_result_is_its_specs_after_an_edit_and_after_going_on_from_it(finding):
    bug, spec = finding.out, finding.out.parent / "a.yaml"
    kept = tree(bug)
    for job in (opspec.explain, opspec.isolate):
        with pytest.raises(opspec.OpspecError, match=r"the result of `minimize .*a\.yaml`"):
            job(spec, bug)
    assert tree(bug) == kept
    opspec.explain(bug / "spec.yaml", bug.with_name("why"))
    assert opspec.minimize(bug / "spec.yaml", bug).confirmed
    assert opspec.minimize(failing_spec(spec.parent, "a", op="x * 3"), bug).confirmed
    assert "x * 3" in (bug / "repro.py").read_text()
    opspec.explain(bug / "spec.yaml", bug, force=True)
    assert opspec.run(bug / "spec.yaml").verdict == "reproduced"


def test_a_confirmed_result_gives_way_only_to_another(finding, tmp_path):
    def keep(confirmed):
        shelf = ResultFolder(tmp_path)
        with shelf.opened(finding.original):
            shelf.keep(replace(finding, confirmed=confirmed))
        return shelf.path

    assert keep(False) == keep(True) == tmp_path
    kept = tree(tmp_path)
    assert keep(False) == tmp_path / "unconfirmed" and kept.items() < tree(tmp_path).items()
    assert keep(True) == tmp_path and tree(tmp_path) == kept


def test_two_specs_of_one_name_get_two_default_folders(finding, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for team, name in [("a", "op"), ("b", "op.2"), ("a", "op"), ("b", "op.2")]:
        spec = opspec.load(write_spec(team, "op"))
        shelf = ResultFolder(default_out(spec.name, "minimize", spec))
        with shelf.opened(spec):
            shelf.keep(finding)
        assert str(shelf.path) == f"opspec-out/{name}"


def test_ctrl_c_on_a_rerun_keeps_the_confirmed_result(tmp_path):
    bug = "x[1] > 2 and fail('wide')\nos.path.exists(__file__ + '.slow') and time.sleep(100)"
    spec = write_spec(tmp_path, target=compiler(tmp_path, bug), inputs={"x": [1, 9]})
    opspec.minimize(spec, tmp_path / "bug")
    kept = tree(tmp_path / "bug")
    (tmp_path / "compiler.py.calls").unlink()
    (tmp_path / "compiler.py.slow").touch()
    with subprocess.Popen(
        [*OPSPEC, "minimize", spec, "--out", tmp_path / "bug"],
        preexec_fn=heed_ctrl_c,
    ) as process:
        while process.poll() is None and not any(shapes[0][-1:] < [3] for shapes in calls(tmp_path)):
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
    assert (process.returncode, tree(tmp_path / "bug")) == (130, kept)


def test_junit_goes_through_a_link_or_a_pipe_and_never_over_a_spec(tmp_path):
    spec = tmp_path / "wrong.yaml"
    spec.write_text("framework: jxa")
    (tmp_path / "link.xml").symlink_to("real.xml")
    os.mkfifo(tmp_path / "pipe")
    read = []
    reader = threading.Thread(target=lambda: read.append((tmp_path / "pipe").read_text()), daemon=True)
    reader.start()
    for name in ("link.xml", "pipe", "wrong.yaml"):
        cli("run", spec, "--junit", tmp_path / name)
    reader.join(60)
    assert (tmp_path / "link.xml").is_symlink() and (tmp_path / "pipe").is_fifo()
    assert "<testsuite" in read[0] and "<testsuite" in (tmp_path / "real.xml").read_text()
    assert spec.read_text() == "framework: jxa"


def test_a_campaign_leaves_only_its_folder(tmp_path):
    write_spec(tmp_path, expect="pass")
    assert (
        cli("fuzz", "spec.yaml", "--budget", 3, "-j1", "--vary", "dtype, options", cwd=tmp_path).returncode
        == 0
    )
    assert sorted(os.listdir(tmp_path)) == ["opspec-out", "spec.yaml"]


@pytest.fixture
def released(tmp_path):
    """Written by the first release. In work/: `minimize a.yaml --out .` and `run --json > run.jsonl`.
    In corpus/: `generate specs` and `generate specs --out specs`."""
    with tarfile.open(ROOT / "tests/data/released_folders.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def test_a_result_and_a_store_of_the_first_release_are_taken_over(released):
    work = released / "work"
    helper = (work / "mine.py").read_text()
    assert opspec.run(work / "spec.yaml").verdict == "reproduced"
    with pytest.raises(opspec.OpspecError, match="the result of `minimize`"):
        opspec.explain(work / "spec.yaml", work)
    # Its manifest claims mine.py, which the result no longer needs.
    assert opspec.minimize(work / "a.yaml", work, set={"op": "x * 2"}).confirmed
    assert (work / "mine.py").read_text() == helper and "mine" not in (work / "repro.py").read_text()
    assert "mine.act" in (work / ".earlier" / "repro.py").read_text()
    with pytest.raises(opspec.OpspecError, match=r"a\.yaml"):
        opspec.minimize(work / "abort.yaml", work)


def test_a_saved_run_of_the_first_release_shows_no_false_change(released):
    work = released / "work"
    results = [opspec.run(work / f"{name}.yaml") for name in ("a", "abort", "gone")]
    lines = [replace(result, spec=os.path.basename(result.spec)).to_json() for result in results]
    (work / "new.jsonl").write_text("\n".join(map(json.dumps, lines)))
    assert cli_json("compare", work / "run.jsonl", work / "new.jsonl") == (0, [])


def test_generated_folders_of_the_first_release_are_taken_over(released):
    specs, generated = released / "corpus" / "specs", released / "corpus" / "generated"
    values, helper = (specs / "table" / "x.npy").read_bytes(), (specs / "mine.py").read_text()
    (specs / "mine.py").write_text(helper + "# edited\n")
    (specs / "plain.yaml").unlink()
    assert [result.status for result in opspec.generate(specs, out=generated)] == ["written", "removed"]
    assert (generated / "table" / "mine.py").read_text().endswith("# edited\n")
    assert (generated / "table" / "mine.py.orig").read_text() == helper
    opspec.generate(specs, out=specs)
    (specs / "table.yaml").rename(specs / "lookup.yaml")
    assert [result.status for result in opspec.generate(specs, out=specs)] == ["written", "removed"]
    assert (specs / "table" / "x.npy").read_bytes() == values
