"""Installs Torq, whose wheels need a newer C library than many machines have."""

import platform
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from opspec.backends.install import install_programs, run, uv
from opspec.core.errors import Unavailable

_PROGRAMS = ["torq/_compiler_libs/torq-compile", "torq/_runtime_libs/torq-run-module"]
_GLIBC = (2, 38)


def install(folder: Path, pins: Sequence[str]) -> None:
    wheels = ["--python-version", "3.12", "--python-platform", "x86_64-manylinux_2_39"]
    install_programs(folder, pins, _PROGRAMS, wheels)
    if tuple(map(int, platform.libc_ver()[1].split(".")[:2])) < _GLIBC:
        _bring_glibc(folder)


def _bring_glibc(folder: Path) -> None:
    """Points Torq's programs at conda-forge's newer C library."""
    if not (conda := next(filter(shutil.which, ("micromamba", "mamba", "conda")), None)):
        raise Unavailable(
            "Torq needs glibc 2.38 or later; install micromamba, and opspec takes one from conda-forge"
        )
    system = folder / "system"
    channel = ("--override-channels", "-c", "conda-forge")
    run(conda, "create", "-qy", "-p", system, *channel, "sysroot_linux-64=2.39", "libstdcxx", "libgcc")
    uv("pip", "install", "--python", sys.executable, "--target", folder / "patchelf", "patchelf")
    packages, libc = folder / "packages", system / "x86_64-conda-linux-gnu" / "sysroot" / "lib64"
    libraries = [libc, system / "lib", packages / "iree/compiler/_mlir_libs", packages / "iree/_runtime_libs"]
    helpers = [
        f"iree/compiler/_mlir_libs/{name}"
        for name in ("torq-compile", "iree-compile", "iree-opt", "iree-lld")
    ]
    for program in [*_PROGRAMS, *helpers]:
        paths = ":".join(map(str, libraries))
        loader = libc / "ld-linux-x86-64.so.2"
        run(
            folder / "patchelf/bin/patchelf",
            "--set-interpreter",
            loader,
            "--force-rpath",
            "--set-rpath",
            paths,
            packages / program,
        )
