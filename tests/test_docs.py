"""Runs the examples in the docs, and compares what they print with what the docs show."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import opspec
from helpers import ROOT, SPECS, cli_json, write_spec

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(\w+)(?: title=(\S+))?\n(.*?)^```", page.read_text(), re.M | re.S)


def pattern_of(shown):
    """`...` stands for any text. Times vary, and so do the trials that idle cores add."""
    text = re.escape(shown.strip()).replace(r"\.\.\.", "[\\s\\S]*?")
    return re.sub(r"[\d\\.]*\d(?=\\ (?:s\b|trials))", lambda _: r"[\d.]+", text)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, tmp_path):
    (tmp_path / "specs").symlink_to(SPECS)
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}

    def run(command, shown=""):
        done = subprocess.run(command, shell=True, cwd=tmp_path, env=env, capture_output=True, text=True)
        if shown:
            assert re.fullmatch(pattern_of(shown), done.stdout.strip()), done.stdout + done.stderr
        assert done.returncode in ((0, 1) if shown else (0,)), done.stdout + done.stderr

    for language, name, text in blocks(page):
        (tmp_path / (name or "example.py")).write_text(text)
        if language == "yaml":
            opspec.load(tmp_path / name) if name else opspec.parse(text)
        elif language == "python" and not name:
            run("pytest -q example.py" if "def test_" in text else "python example.py")
        elif language == "console":
            for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.M):
                run(command, shown)


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "ARCHITECTURE.md", ROOT / "CHANGELOG.md"], ids=lambda page: page.name
)
def test_links(page):
    for link, anchor in re.findall(r"\]\(([^)#:]*)(?:#([\w-]+))?\)", page.read_text()):
        target = page.parent / link if link else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings], (
                link,
                anchor,
            )


def test_the_target_of_the_docs_is_installed_from_another_package_and_minimizes(tmp_path):
    (package := tmp_path / "package").mkdir()
    for _, name, text in blocks(ROOT / "docs" / "extending.md"):
        (package / name).write_text(text)
    install = [
        "uv",
        "pip",
        "install",
        "--quiet",
        "--python",
        sys.executable,
        "--target",
        tmp_path / "site",
        package,
    ]
    subprocess.run([sys.executable, "-m", *install], check=True)
    spec = write_spec(tmp_path, framework="torch", op="x.exp().cumsum(-1) + 1", target="toy")
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path / "site"), *sys.path])}
    code, (found,) = cli_json("minimize", spec, "--out", tmp_path / "out", env=env)
    assert (code, found["ran_on"], found["op"], found["elements"]) == (0, "toy:cpu", "x.cumsum(-1)", 101)
    assert "opspec-toy 1.0" in (tmp_path / "out" / "report.md").read_text()
