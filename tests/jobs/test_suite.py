import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest

import opspec
from helpers import cli, cli_json, compiler, write_spec
from opspec.report import suite


@pytest.fixture
def corpus(tmp_path):
    target = compiler(tmp_path, "x[0] == 1 and fail('old <&\"\\x01 bug')\nx[0] == 2 and fail('new bug')")
    for name, rows, expect in (
        ("still", 1, "old"),
        ("other", 2, "old"),
        ("fixed", 3, "old"),
        ("healthy", 3, None),
    ):
        expect = {"error": expect} if expect else "pass"
        write_spec(tmp_path / "specs", name, inputs={"x": [rows, 4]}, target=target, expect=expect)
    return tmp_path / "specs"


def test_the_table_and_junit(corpus, tmp_path):
    done = cli("run", corpus, "--junit", tmp_path / "out.xml", "-j2")
    assert done.returncode == 1
    assert all(
        f"1  {status}" in done.stdout
        for status in ("still failing", "failing differently", "not reproduced", "passing")
    )
    junit = ElementTree.parse(tmp_path / "out.xml").getroot()[0]
    assert (junit.get("tests"), junit.get("failures")) == ("4", "2")
    assert 'old <&"' in "".join(junit.itertext())
    assert next(junit.iter("failure")).get("message") == "not reproduced"


def test_what_a_release_changed(corpus, tmp_path):
    (tmp_path / "old.jsonl").write_text(cli("run", corpus, "-k", "still", "-k", "heal", "--json").stdout)
    compiler(tmp_path, "")
    done = cli("run", corpus, "-k", "still", "-k", "heal", "--json", "--against", tmp_path / "old.jsonl")
    assert "1 changed since" in done.stderr
    assert [json.loads(line)["status"] for line in done.stdout.splitlines()] == ["passing", "fixed"]
    (tmp_path / "new.jsonl").write_text(done.stdout)
    code, (change,) = cli_json("compare", tmp_path / "old.jsonl", tmp_path / "new.jsonl")
    assert (code, change["after"], change["before"][:13]) == (1, "fixed", "still failing")
    assert "0 changed since" in cli("run", corpus, "-k", "heal", "--against", sys.executable).stdout


def test_a_crash_at_exit_is_reproduced(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import atexit, os\n"
        "atexit.register(lambda: (os.write(2, b'free(): invalid pointer\\n'), os.abort()))\n"
        "def _hook(x):\n    return x + 1\n"
    )
    result = opspec.run(write_spec(tmp_path, op="mine._hook(x)", expect={"signal": "SIGABRT"}))
    assert (result.verdict, result.failure.signature) == ("reproduced", "heap corruption")


@pytest.mark.parametrize(("aborts", "verdict"), [("exits == 2", "reproduced"), ("False", "different")])
def test_wrong_values_do_not_hide_a_crash_that_only_some_exits_show(tmp_path, aborts, verdict):
    (tmp_path / "mine.py").write_text(
        "import atexit, os\n"
        "@atexit.register\n"
        "def leave():\n"
        f"    with open({str(tmp_path / 'exits')!r}, 'a') as log:\n"
        "        log.write('.')\n"
        "        exits = log.tell()\n"
        f"    if {aborts}:\n"
        "        os.abort()\n"
        "def add(x):\n    return x + 1\n"
    )
    result = opspec.run(write_spec(tmp_path, op="mine.add(x)", reference="x", expect={"signal": "SIGABRT"}))
    assert result.verdict == verdict
    assert len((tmp_path / "exits").read_text()) == (2 if verdict == "reproduced" else 5)


def test_fixed_is_said_only_against_a_failure():
    def after(before, verdict="passed", status="not reproduced"):
        runs = ([{"spec": "a", "verdict": v, "status": s}] for v, s in (before, (verdict, status)))
        return [change.after for change in suite.changes(*runs)]

    assert after(("reproduced", "still failing")) == after(("different", "newly failing")) == ["fixed"]
    assert after(("unavailable", "unavailable"), status="fixed") == ["not reproduced"]
    assert after(("passed", "fixed")) == []


def test_pytest_collects_specs_as_strict_expected_failures(corpus, tmp_path):
    command = [sys.executable, "-m", "pytest", "specs", "-n", "2", "-q", "-p", "no:cacheprovider"]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert "2 failed, 1 passed, 1 xfailed" in output and "[XPASS(strict)] not reproduced" in output
