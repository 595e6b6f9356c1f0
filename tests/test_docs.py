"""Runs the examples in the docs."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import opspec
from helpers import ROOT, SPECS

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_and_links(page, tmp_path):
    (tmp_path / "specs").symlink_to(SPECS)
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}

    def run(command):
        done = subprocess.run(command, shell=True, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    for language, name, text in re.findall(
        r"^```(\w+)(?: title=(\S+))?\n(.*?)^```", page.read_text(), re.M | re.S
    ):
        (tmp_path / (name or "example.py")).write_text(text)
        if language == "yaml":
            opspec.parse(text)
        elif language == "python":
            run("pytest -q example.py" if "def test_" in text else "python example.py")
        elif language == "console":
            for command in re.findall(r"^\$ (.*)", text, re.M):
                run(command)
    for link in re.findall(r"\]\(([^)#:]+)(?:#[\w-]+)?\)", page.read_text()):
        assert (page.parent / link).exists(), link
