"""`setup`: installs a target's toolchain, pinned, in its own folder of the user's cache."""

import json
import platform
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from opspec.errors import Unavailable
from opspec.render.targets.tt import PLUGIN
from opspec.report.folder import lock, write_atomically
from opspec.trial.toolchain import MANIFEST, cache_folder, installed

PINS = {
    "tt": [*PLUGIN, "jaxlib==0.7.1"],
    "iree": ["iree-base-compiler==3.14.0", "iree-base-runtime==3.14.0"],
    "torq": ["torq-compiler==2.3.0", "torq-runtime==2.3.0"],
}
_TOOLS = {
    "iree": [
        "iree/compiler/_mlir_libs/iree-compile",
        "iree/compiler/_mlir_libs/iree-opt",
        "iree/_runtime_libs/iree-run-module",
    ],
    "torq": ["torq/_compiler_libs/torq-compile", "torq/_runtime_libs/torq-run-module"],
}
_TORQ_GLIBC = (2, 38)


def setup(target: str, say: Callable[[str], None]) -> Path:
    folder, versions = cache_folder(target), dict(pin.split("==") for pin in PINS[target])
    with lock(folder.parent):
        if installed(target) == versions and (target != "tt" or (folder / "bin" / "python").exists()):
            return folder
        shutil.rmtree(folder, ignore_errors=True)
        say(f"installing {', '.join(PINS[target])} in {folder}")
        if target == "tt":
            _uv("venv", "--python", sys.executable, folder)
            _uv("pip", "install", "--python", folder / "bin" / "python", "--compile-bytecode", *PINS[target])
        else:
            _install_tools(target, folder)
        write_atomically(folder / MANIFEST, json.dumps(versions))
    return folder


def _install_tools(target: str, folder: Path) -> None:
    """Scripts run only the native programs of these wheels, so no Python of their version is needed."""
    foreign = ["--python-version", "3.12", "--python-platform", "x86_64-manylinux_2_39"] * (target == "torq")
    packages = folder / "packages"
    _uv(
        "pip",
        "install",
        "--python",
        sys.executable,
        "--target",
        packages,
        "--no-deps",
        "--link-mode=copy",
        *foreign,
        *PINS[target],
    )
    if target == "torq" and tuple(map(int, platform.libc_ver()[1].split(".")[:2])) < _TORQ_GLIBC:
        _bring_glibc(folder)
    (folder / "tools").mkdir()
    for tool in _TOOLS[target]:
        (packages / tool).chmod(0o755)
        (folder / "tools" / Path(tool).name).symlink_to(packages / tool)


def _bring_glibc(folder: Path) -> None:
    """Points Torq's programs at conda-forge's newer C library."""
    if not (conda := next(filter(shutil.which, ("micromamba", "mamba", "conda")), None)):
        raise Unavailable(
            "Torq needs glibc 2.38 or later; install micromamba, and opspec takes one from conda-forge"
        )
    system = folder / "system"
    channel = ("--override-channels", "-c", "conda-forge")
    _run(conda, "create", "-qy", "-p", system, *channel, "sysroot_linux-64=2.39", "libstdcxx", "libgcc")
    _uv("pip", "install", "--python", sys.executable, "--target", folder / "patchelf", "patchelf")
    packages, libc = folder / "packages", system / "x86_64-conda-linux-gnu" / "sysroot" / "lib64"
    libraries = [libc, system / "lib", packages / "iree/compiler/_mlir_libs", packages / "iree/_runtime_libs"]
    helpers = [
        f"iree/compiler/_mlir_libs/{name}"
        for name in ("torq-compile", "iree-compile", "iree-opt", "iree-lld")
    ]
    for program in [*_TOOLS["torq"], *helpers]:
        paths = ":".join(map(str, libraries))
        loader = libc / "ld-linux-x86-64.so.2"
        _run(
            folder / "patchelf/bin/patchelf",
            "--set-interpreter",
            loader,
            "--force-rpath",
            "--set-rpath",
            paths,
            packages / program,
        )


def _uv(*arguments: str | Path) -> None:
    _run(sys.executable, "-m", "uv", "--quiet", *arguments)


def _run(*command: str | Path) -> None:
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    if done.returncode:
        raise Unavailable(f"`{' '.join(map(str, command))}` failed:\n{done.stdout[-2000:].strip()}")
