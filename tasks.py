"""Sets up .venv with nothing but Python 3.11+, then runs one task: demo, test, unit or lint."""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
BIN = ROOT / ".venv" / "bin"
TASKS = {
    "demo": (
        "torch,jax",
        [
            ["opspec", "minimize", "specs/xla_cummax_segfault.yaml"],
            ["opspec", "setup", "tt"],
            ["opspec", "generate", "specs/tt_unet_conv.yaml", "--out", "opspec-out"],
        ],
    ),
    "test": (
        "dev",
        [["opspec", "setup", "tt", "iree", "torq"], ["pytest", "-n", "3", "--dist=worksteal", *sys.argv[2:]]],
    ),
    "unit": ("unit", [["pytest", "-n", "2", "tests/core", "tests/reduce", *sys.argv[2:]]]),
    "lint": ("dev", [["ruff", "check", "."], ["ruff", "format", "--check", "."], ["mypy"], ["lint-imports"]]),
}


def run(program: str, *arguments: str, check: bool = True) -> None:
    env = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    if (status := subprocess.run([BIN / program, *arguments], cwd=ROOT, env=env).returncode) and check:
        sys.exit(status)


def install(extras: str) -> None:
    pins = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    done = BIN.parent / f"installed-{extras}-{hashlib.sha256(pins).hexdigest()[:12]}"
    if done.exists():
        return
    size = "" if extras == "unit" else "; torch makes this about 7 GB"
    print(f"Installing opspec[{extras}] in .venv{size}.", flush=True)
    if not (BIN / "uv").exists():
        venv.create(BIN.parent, with_pip=True, symlinks=True)
        run("python", "-m", "pip", "install", "--quiet", "--constraint", "constraints.txt", "uv")
    # Without bytecode, importing torch takes twice as long in every run.
    options = [
        "--quiet",
        "--compile-bytecode",
        "--python",
        str(BIN / "python"),
        "--constraint",
        "constraints.txt",
    ]
    run("uv", "pip", "install", *options, "--editable", f".[{extras}]")
    done.touch()


def main() -> None:
    if sys.version_info < (3, 11) or len(sys.argv) < 2 or sys.argv[1] not in TASKS:
        sys.exit(f"usage, with Python 3.11 or later: python3 tasks.py {' | '.join(TASKS)}")
    extras, commands = TASKS[sys.argv[1]]
    install(extras)
    for command in commands:
        # Tests of a toolchain that cannot be installed are skipped with the reason; in CI they fail.
        run(*command, check=command[:2] != ["opspec", "setup"] or sys.argv[1] != "test")


if __name__ == "__main__":
    main()
