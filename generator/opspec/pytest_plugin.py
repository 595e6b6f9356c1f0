"""Collects specs as tests. One that expects a failure is a strict xfail, so that its fix is noticed."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

import opspec
from opspec.core.verdict import Verdict

if TYPE_CHECKING:
    from opspec.core.spec import Spec


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("opspec")
    group.addoption(
        "--opspec", action="store_true", help="Collect every YAML file under the given paths as a spec."
    )
    group.addoption("--opspec-python", metavar="PATH", help="The interpreter for trials.")
    group.addoption(
        "--opspec-set", action="append", default=[], metavar="KEY=VALUE", help="Override a key of every spec."
    )
    parser.addini("opspec_paths", "Folders whose YAML files are specs.", type="paths")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix.lower() not in (".yaml", ".yml"):
        return None
    folders = parent.config.getini("opspec_paths")
    # A project's other YAML files are not specs: those are named, or lie in a folder that is.
    named = parent.session.isinitpath(file_path) or parent.config.getoption("opspec")
    in_specs = any(part.name == "specs" and parent.session.isinitpath(part) for part in file_path.parents)
    if named or in_specs or any(file_path.is_relative_to(folder) for folder in folders):
        return SpecFile.from_parent(parent, path=file_path)
    return None


class SpecFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        from opspec.sources.specs.load import load_file
        from opspec.sources.specs.overrides import parse

        loaded = load_file(self.path, overrides=parse(self.config.getoption("opspec_set")))
        if loaded.error:
            yield SpecItem.from_parent(self, name=self.path.stem, spec=loaded.error)
        for spec in loaded.specs:
            yield SpecItem.from_parent(self, name=spec.name, spec=spec)


class SpecItem(pytest.Item):
    def __init__(self, *, spec: "Spec | str", **keywords: Any) -> None:
        super().__init__(**keywords)
        self._spec = spec

    def runtest(self) -> None:
        if isinstance(self._spec, str):
            pytest.fail(self._spec, pytrace=False)
        result = opspec.run(self._spec, python=self.config.getoption("opspec_python"))
        if result.verdict is Verdict.REPRODUCED:
            pytest.xfail(result.summary[:200])
        # In CI a missing toolchain must not pass for a green run.
        if result.verdict is Verdict.INCONCLUSIVE or (
            result.verdict is Verdict.UNAVAILABLE and not os.environ.get("CI")
        ):
            pytest.skip(result.summary)
        if result.verdict is Verdict.PASSED and result.exit_code:
            pytest.fail(
                f"[XPASS(strict)] {result.summary}; if the bug is gone, say `expect: pass`", pytrace=False
            )
        if result.exit_code:
            pytest.fail(f"{result.summary}\n\n{result.log[-4000:]}", pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name
