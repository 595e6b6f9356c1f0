"""Options that several commands share."""

import functools
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from opspec.cli.console import Console

if TYPE_CHECKING:
    from opspec.trial.lab import Lab

Command = Callable[..., int]
PATH = click.Path(path_type=Path)
FOLDER = click.Path(path_type=Path, file_okay=False)

paths = click.argument("paths", nargs=-1, required=True, type=PATH)
spec = click.argument("path", metavar="SPEC", type=click.Path(path_type=Path, dir_okay=False))
out = click.option("--out", type=FOLDER, help="The result folder.  [default: opspec-out/<spec>]")
force = click.option("--force", is_flag=True, help="Overwrite files that were written or edited by hand.")
jobs = click.option(
    "--jobs", "-j", type=click.IntRange(1), help="Workers.  [default: by the cores and the work]"
)


def console(command: Command) -> Command:
    @click.option(
        "--json", "as_json", is_flag=True, help="One JSON object per line, and nothing else, on stdout."
    )
    @functools.wraps(command)
    def with_console(as_json: bool, **options: Any) -> int:
        with Console(as_json) as opened:
            return command(console=opened, **options)

    return with_console


def _bytes(_context: object, _parameter: object, text: str | None) -> int | None:
    if text is None:
        return None
    if not (size := re.fullmatch(r"(\d+(?:\.\d+)?) ?([MG])(?:i?B)?", text, re.IGNORECASE)):
        raise click.BadParameter(f"{text!r} is no size; give one such as 500M or 8G")
    return int(float(size[1]) * 2 ** {"M": 20, "G": 30}[size[2].upper()])


def lab(command: Command) -> Command:
    """Passes `open_lab`, which takes the settings that only the command knows."""

    @click.option("--python", metavar="PATH", envvar="OPSPEC_PYTHON", help="The interpreter for trials.")
    @click.option(
        "--memory", metavar="SIZE", envvar="OPSPEC_MEMORY", callback=_bytes, help="A trial's limit, as 8G."
    )
    @click.option("--reset", metavar="COMMAND", envvar="OPSPEC_RESET", help="Resets the device after a hang.")
    @functools.wraps(command)
    def with_lab(python: str | None, memory: int | None, reset: str | None, **options: Any) -> int:
        def open_lab(**more: Any) -> "Lab":
            from opspec.trial.lab import Lab, Settings

            return Lab(Settings(**{"python": python, "memory": memory, "reset": reset, **more}))

        return command(open_lab=open_lab, **options)

    return with_lab


def workers(given: int | None, work: int) -> int:
    """Each imports the framework anew, so there are no more than there is work for."""
    return given or max(1, min(os.cpu_count() or 1, 8, work))
