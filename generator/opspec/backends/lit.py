"""The compiler's own command line for minimal.mlir, and a lit test of it."""

import re
import shlex
from pathlib import Path

from opspec.backends.registry import target_of
from opspec.core.case import Case


def _command(case: Case, source: str, home: Path | None) -> str | None:
    if not (words := target_of(case).command_line(case, home)):
        return None
    env = ["env", *(f"{name}={value}" for name, value in case.env.items())] if case.env else []
    line = shlex.join([*env, *words])
    return line.replace("minimal.mlir", source) if "minimal.mlir" in line else f"{line} < {source}"


def command_files(case: Case, mlir: str, lit: bool = False, home: Path | None = None) -> dict[str, str]:
    if not (line := _command(case, "minimal.mlir", home)) or mlir.startswith("// No "):
        return {}
    contents = {"compile.sh": f'#!/bin/sh\ncd "$(dirname "$0")" || exit\nexec {line}\n'}
    if lit:
        run = (
            re.sub(r"\s", " ", line)
            .replace("%", "%%")
            .replace("minimal.mlir", "%s")
            .replace("minimal.vmfb", "%t")
        )
        known = (
            ""
            if case.expect.passes or case.expect.mismatch
            else "// Remove the next line with the fix.\n// XFAIL: *\n"
        )
        contents["test.mlir"] = f"// RUN: {run}\n{known}\n{mlir}"
        contents["lit.cfg.py"] = _CONFIG.format(target=case.target)
    return contents


_CONFIG = """\
# ruff: noqa: F821
import atexit
import os
import shutil
import tempfile

import lit.formats

cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
config.name = "opspec"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir"]
config.excludes = ["minimal.mlir"]
config.test_exec_root = tempfile.mkdtemp()
atexit.register(shutil.rmtree, config.test_exec_root, ignore_errors=True)
config.environment["PATH"] = f"{{os.environ['PATH']}}:{{cache}}/opspec/{target}/tools"
"""
