"""The user's package index, through uv: which releases it has, and what each would install."""

import ast
import os
import re
import subprocess
import tomllib
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from packaging.version import Version
from uv import find_uv_bin

from opspec.core.errors import Unavailable

# pip's settings that uv does not read by itself, and that a requirements file can hold.
_PIP_LISTS = ("index-url", "extra-index-url", "find-links", "constraint")
_PIP_SECTIONS = ("global", "install", ":env:")  # the later one wins, as in pip


class NoSolution(Unavailable):
    """The index has nothing that meets the requirements."""


class Wheel(NamedTuple):
    name: str
    version: str
    size: int | None  # in bytes. Not every index tells it, or the date
    uploaded: datetime | None

    @property
    def pin(self) -> str:
        return f"{self.name}=={self.version}"


class Index:
    def __init__(self, python: str, cache: Path) -> None:
        """Only what this interpreter can install counts. `cache` takes the downloads."""
        self._python, self._cache = python, cache

    def releases(self, name: str, prereleases: bool = False) -> list[Version]:
        """Those with a wheel, oldest first. uv cannot list them, so it is asked for one after another."""
        options = ("--no-deps", "--only-binary", name, "--prerelease", "allow" if prereleases else "disallow")
        found: list[Version] = []
        while True:
            older = "".join(f"<={newer.public},!={newer.public}" for newer in found[-1:])
            try:
                (wheel,) = self.resolve([name + older], *options)
            except NoSolution:
                return found[::-1]
            found.append(Version(wheel.version))

    def resolve(self, requirements: Sequence[str], *options: str) -> list[Wheel]:
        """What an empty environment would get."""
        lock = self._pip("compile", self._python, requirements, "-", "--format=pylock.toml", *options).stdout
        wheels = []
        for package in tomllib.loads(lock).get("packages", []):
            file = (package.get("wheels") or [package.get("sdist", {})])[0]
            wheels.append(
                Wheel(package["name"], package["version"], file.get("size"), file.get("upload-time"))
            )
        return wheels

    def changes(self, requirements: Sequence[str]) -> list[Wheel]:
        """What installing these would add to the interpreter's own environment. Nothing is installed."""
        options = ("-r", "-", "--dry-run", "--break-system-packages")
        said = self._pip("install", self._python, requirements, *options).stderr
        return self.resolve(re.findall(r"^ \+ (\S+==\S+)", said, re.MULTILINE), "--no-deps")

    def create(self, folder: Path, wheels: Sequence[Wheel]) -> None:
        """A virtual environment with just these. Its files are shared, as hard links into the cache."""
        self._uv("venv", "--no-project", "--python", self._python, str(folder))
        options = ("-r", "-", "--no-deps", "--link-mode=hardlink")
        self._pip("install", str(folder / "bin" / "python"), [wheel.pin for wheel in wheels], *options)

    def _pip(
        self, command: str, python: str, requirements: Sequence[str], *options: str
    ) -> subprocess.CompletedProcess[str]:
        # On standard input, a password in an index's address stays out of the list of processes.
        lines = [*self._settings_of_pip, *requirements]
        if any(line.startswith("--extra-index-url") for line in lines):
            options += ("--index-strategy=unsafe-best-match",)  # pip's way: every index counts
        return self._uv("pip", command, "--python", python, *options, given="\n".join(lines))

    def _uv(self, *arguments: str, given: str = "") -> subprocess.CompletedProcess[str]:
        command = [find_uv_bin(), "--color=never", "--cache-dir", str(self._cache), *arguments]
        done = subprocess.run(command, input=given, capture_output=True, text=True, check=False)
        if done.returncode:
            said = " ".join(done.stderr[max(done.stderr.find("error:"), 0) :].split())[:600]
            raise (NoSolution if "No solution found" in done.stderr else Unavailable)(f"uv: {said}")
        return done

    @cached_property
    def _settings_of_pip(self) -> list[str]:
        """As lines of a requirements file. Many have told only pip of their index. uv's own settings win."""
        command = [self._python, "-m", "pip", "config", "list"]
        listed = subprocess.run(command, capture_output=True, text=True, check=False).stdout
        # An environment that uv made has no pip, but the variables are the user's word all the same.
        variables = {n[4:].lower().replace("_", "-"): v for n, v in os.environ.items() if n[:4] == "PIP_"}
        settings = {
            key: ast.literal_eval(value)
            for section in _PIP_SECTIONS
            for key, value in re.findall(rf"^{section}\.([\w-]+)=(.*)", listed, re.MULTILINE)
        } | variables
        lines = [f"--{key} {value}" for key in _PIP_LISTS for value in settings.get(key, "").split()]
        if settings.get("no-index", "").lower() in ("1", "true", "yes", "on"):
            return ["--no-index", *(line for line in lines if "index-url " not in line)]
        return lines
