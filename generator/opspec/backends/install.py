"""Installs toolchains, pinned, each in its own folder of the user's cache."""

import json
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from opspec.backends.target import Target
from opspec.core.errors import Unavailable
from opspec.storage.folder import lock, write_atomically
from opspec.trial.toolchain import MANIFEST, cache_folder, installed


def setup(target: Target, say: Callable[[str], None]) -> Path:
    folder, versions = cache_folder(target.name), dict(pin.split("==") for pin in target.pins)
    with lock(folder.parent):
        # An environment's python is a link, which breaks when the interpreter that made it goes.
        python = folder / "bin" / "python"
        if installed(target.name) == versions and python.is_symlink() == python.exists():
            return folder
        shutil.rmtree(folder, ignore_errors=True)
        say(f"installing {', '.join(target.pins)} in {folder}")
        target.install(folder)
        write_atomically(folder / MANIFEST, json.dumps(versions))
    return folder


def install_programs(
    folder: Path, pins: Sequence[str], programs: Sequence[str], options: Sequence[str] = ()
) -> None:
    """Links these native programs of the wheels into `tools`. No Python of the wheels' version is needed."""
    packages = folder / "packages"
    into = ("--python", sys.executable, "--target", packages)
    uv("pip", "install", *into, "--no-deps", "--link-mode=copy", *options, *pins)
    (folder / "tools").mkdir()
    for program in programs:
        (packages / program).chmod(0o755)
        (folder / "tools" / Path(program).name).symlink_to(packages / program)


def uv(*arguments: str | Path) -> None:
    run(sys.executable, "-m", "uv", "--quiet", *arguments)


def run(*command: str | Path) -> None:
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    if done.returncode:
        raise Unavailable(f"`{' '.join(map(str, command))}` failed:\n{done.stdout[-2000:].strip()}")
