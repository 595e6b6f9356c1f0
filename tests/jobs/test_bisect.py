"""`bisect` on a package of a few lines, from a folder of wheels that stands for the user's index."""

import os
import zipfile

import pytest

from helpers import cli, cli_json, write_spec
from opspec.storage.folder import Folder
from opspec.storage.manifest import Manifest, Owner

RELEASES = {  # each with the body of its op, and what it requires
    "1.0": ("return x", "toy-data==1.0"),
    "1.1": ("return x[:1]", "toy-data==1.0"),
    "1.2": ("return x", "toy-data==9.9"),  # which the index lacks
    "1.10": ("return x + 1", "toy-data==1.0"),
    "2.0rc1": ("return x", "toy-data==1.0"),
}


def wheel(folder, name, version, source, requires=None):
    info = f"{name}-{version}.dist-info"
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as file:
        file.writestr(f"{name}.py", source)
        metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        file.writestr(f"{info}/METADATA", metadata + f"Requires-Dist: {requires}\n" * bool(requires))
        file.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        file.writestr(f"{info}/RECORD", "")


@pytest.fixture
def opspec(tmp_path):
    (wheels := tmp_path / "wheels").mkdir()
    wheel(wheels, "toy_data", "1.0", "")
    for version, (body, requires) in RELEASES.items():
        wheel(wheels, "toyops", version, f"import toy_data\ndef op(x):\n    {body}\n", requires)
    env = {name: value for name, value in os.environ.items() if not name.startswith(("PIP_", "UV_"))}
    env |= {"XDG_CACHE_HOME": str(tmp_path / "cache"), "PIP_CONFIG_FILE": os.devnull, "UV_NO_CONFIG": "1"}
    env |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(wheels)}
    return lambda *arguments, run=cli_json: run(*arguments, cwd=tmp_path, env=env)


def toy_spec(folder):
    return write_spec(folder, op="toyops.op(x)", target="eager", reference="x")


def test_a_bisection_from_the_index_to_the_report(tmp_path, opspec):
    result = tmp_path / "bug"
    spec, owner = toy_spec(tmp_path), Owner("minimize", "../spec.yaml")
    files = {"spec.yaml": spec.read_text(), "repro.py": "pass\n", "report.md": "# It fails\n"}
    Folder(result, owner).write(files, confirmed=True)

    code, (found,) = opspec("bisect", "bug/spec.yaml", "--package", "toyops")
    assert (code, found["change"], found["before"], found["after"]) == (0, "broke", "1.1", "1.10")
    assert found["tried"] == {"1.0": "passed", "1.1": "different", "1.2": "unavailable", "1.10": "reproduced"}
    report = (result / "report.md").read_text()
    assert report.startswith("# It fails\n") and (result / "repro.py").exists()
    assert "Another failure became this one between toyops 1.1 and 1.10" in report
    assert "Another failure began between toyops 1.0 and 1.1" in report
    assert (Manifest.read(result).owner, Manifest.read(result).confirmed) == (owner, True)
    shared = list(tmp_path.glob("cache/opspec/releases/toyops-*/lib/*/site-packages/toy_data.py"))
    assert (len(shared), len({path.stat().st_ino for path in shared})) == (3, 1)

    code, (again,) = opspec("bisect", "bug/spec.yaml", "--package", "toyops", "--to", "1.1")
    assert (code, again["before"], again["after"], again["installs"]) == (0, "1.0", "1.1", 0)
    assert (result / "report.md").read_text().count("## Releases") == 1

    assert opspec("clean")[1][0]["environments"] == 3
    assert not list(tmp_path.glob("cache/opspec/releases/*"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--package", "nothing"], "the index has no release"),
        (["--package", "toyops", "--from", "3"], "the index has the releases 1.0 to 1.10"),
        (["--package", "toyops==1.0"], "no name of a package"),
        (["--to", "latest"], "no version"),
        (["--set", "target=tt"], "with --package"),
    ],
)
def test_what_cannot_be_bisected_is_refused(tmp_path, opspec, arguments, message):
    done = opspec("bisect", toy_spec(tmp_path), *arguments, run=cli)
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr
