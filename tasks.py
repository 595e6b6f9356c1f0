"""Sets up a virtual environment with nothing but Python, then runs one task: demo, test, unit or lint."""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
LIGHT = ROOT / ".venv-light"  # no framework, on the Python that runs this file
COMPILERS = ROOT / ".venv"
COMPILERS_PYTHON = "3.13"  # the last that torch_xla has a build for
TASKS = {
    "demo": (
        COMPILERS,
        "torch,jax",
        [
            ["opspec", "minimize", "specs/xla_cummax_segfault.yaml"],
            ["opspec", "setup", "tt"],
            ["opspec", "generate", "specs/tt_unet_conv.yaml", "--out", "opspec-out"],
        ],
    ),
    "test": (
        COMPILERS,
        "dev",
        [["opspec", "setup", "tt", "iree", "torq"], ["pytest", "-n", "3", "--dist=worksteal", *sys.argv[2:]]],
    ),
    "unit": (LIGHT, "unit", [["pytest", "-n", "2", "tests/core", "tests/reduce", *sys.argv[2:]]]),
    "lint": (
        LIGHT,
        "lint",
        [["ruff", "check", "."], ["ruff", "format", "--check", "."], ["mypy"], ["lint-imports"]],
    ),
}


def run(home: Path, program: str, *arguments: str | Path, check: bool = True, **variables: str) -> None:
    env = os.environ | variables | {"PATH": f"{home / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    status = subprocess.run([home / "bin" / program, *arguments], cwd=ROOT, env=env).returncode
    if status and check:
        sys.exit(status)


def create(home: Path) -> None:
    if not (LIGHT / "bin" / "uv").exists():
        venv.create(LIGHT, with_pip=True, symlinks=True)
        run(LIGHT, "python", "-m", "pip", "install", "--quiet", "--constraint", "constraints.txt", "uv")
    if home == COMPILERS and not (home / "bin" / f"python{COMPILERS_PYTHON}").exists():
        # uv downloads that Python if the machine has none. pyenv shows only the versions that are selected.
        options = ["--quiet", "--clear", "--python", COMPILERS_PYTHON]
        run(LIGHT, "uv", "venv", *options, home, PYENV_VERSION=COMPILERS_PYTHON)


def show_libpython_to_torch_xla() -> None:
    """It needs that library, and does not look where the Pythons of uv and conda keep it."""
    prefix = (COMPILERS / "bin" / "python").resolve().parents[1]
    searched = COMPILERS / f"lib/python{COMPILERS_PYTHON}/site-packages/torch_xla/lib"
    searched.mkdir(exist_ok=True)
    for library in prefix.glob(f"lib/libpython{COMPILERS_PYTHON}.so.*"):
        (searched / library.name).unlink(missing_ok=True)
        (searched / library.name).symlink_to(library)


def install(home: Path, extras: str) -> None:
    pins = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    done = home / f"installed-{extras}-{hashlib.sha256(pins).hexdigest()[:12]}"
    if done.exists():
        return
    size = "; torch makes this about 7 GB" if home == COMPILERS else ""
    print(f"Installing opspec[{extras}] in {home.name}{size}.", flush=True)
    create(home)
    # Without bytecode, importing torch takes twice as long in every run.
    options = ["--quiet", "--compile-bytecode", "--constraint", "constraints.txt"]
    run(LIGHT, "uv", "pip", "install", *options, "--python", home, "--editable", f".[{extras}]")
    if home == COMPILERS:
        show_libpython_to_torch_xla()
    done.touch()


def main() -> None:
    if sys.version_info < (3, 11) or len(sys.argv) < 2 or sys.argv[1] not in TASKS:
        sys.exit(f"usage, with Python 3.11 or later: python3 tasks.py {' | '.join(TASKS)}")
    home, extras, commands = TASKS[sys.argv[1]]
    install(home, extras)
    for command in commands:
        # Tests of a toolchain that cannot be installed are skipped with the reason; in CI they fail.
        run(home, *command, check=command[:2] != ["opspec", "setup"] or sys.argv[1] != "test")


if __name__ == "__main__":
    main()
