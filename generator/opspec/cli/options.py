"""Options that several commands share."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from opspec.cli.console import Console
from opspec.core.errors import OpspecError
from opspec.core.sizes import parse_size

if TYPE_CHECKING:
    from opspec.sources.specs.overrides import Override
    from opspec.trial.lab import Lab

Command = Callable[..., int]
Overrides = Sequence["Override"]
PATH = click.Path(path_type=Path)
FOLDER = click.Path(path_type=Path, file_okay=False)

paths = click.argument("paths", nargs=-1, required=True, type=PATH)
spec = click.argument("path", metavar="SPEC", type=click.Path(path_type=Path, dir_okay=False))
out = click.option("--out", type=FOLDER, help="The result folder.  [default: opspec-out/<spec>]")
force = click.option(
    "--force", is_flag=True, help="Overwrite another result, or files of yours that are in the way."
)
jobs = click.option(
    "--jobs", "-j", type=click.IntRange(1), help="Workers.  [default: by the cores and the work]"
)


def _overrides(_context: object, _parameter: object, assignments: Sequence[str]) -> Overrides:
    from opspec.sources.specs.overrides import parse

    return parse(assignments)


overrides = click.option(
    "--set",
    "overrides",
    multiple=True,
    metavar="KEY=VALUE",
    callback=_overrides,
    help="Override a key of the spec, as in compile.mode=lazy. Repeatable.",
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
    try:
        return None if text is None else parse_size(text)
    except OpspecError as error:
        raise click.BadParameter(str(error)) from None


def lab(command: Command) -> Command:
    """Passes `open_lab`, which takes the settings that only the command knows."""

    @click.option("--python", metavar="PATH", envvar="OPSPEC_PYTHON", help="The interpreter for trials.")
    @click.option(
        "--memory", metavar="SIZE", envvar="OPSPEC_MEMORY", callback=_bytes, help="A trial's limit, as 8G."
    )
    @click.option(
        "--reset", metavar="COMMAND", envvar="OPSPEC_RESET", help="Resets the device after a hang or a crash."
    )
    @functools.wraps(command)
    def with_lab(python: str | None, memory: int | None, reset: str | None, **options: Any) -> int:
        def open_lab(default_python: str | None = None, **more: Any) -> "Lab":
            from opspec.trial.lab import Lab, Settings

            return Lab(
                Settings(**{"python": python or default_python, "memory": memory, "reset": reset, **more})
            )

        return command(open_lab=open_lab, **options)

    return with_lab


def workers(given: int | None, work: int) -> int:
    """Each imports the framework anew, so there are no more than there is work for."""
    from opspec.trial.lab import default_jobs

    return given or max(1, min(default_jobs(), work))
