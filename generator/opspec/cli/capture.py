"""`capture`, and the trailing `-- COMMAND...` that other commands share with it."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from opspec.cli import options
from opspec.cli.console import Console

if TYPE_CHECKING:
    from opspec.jobs.capture_folder import Written
    from opspec.sources.capture.command import Command


class TakesCommand(click.Command):
    """Its callback gets `command`: all that follows `--`, or None."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        seconds = click.FloatRange(0, min_open=True)
        text = "Stop the command after this time. What it has handed over by then is kept."
        self.params.append(click.Option(["--command-timeout"], type=seconds, metavar="SECONDS", help=text))

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- COMMAND...]"]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        at = args.index("--") if "--" in args else len(args)
        words = args[at + 1 :]
        # `opspec minimize -- -odd.yaml` names a spec, as -- does in any other program.
        is_command = not (words and words[0].lower().endswith((".yaml", ".yml")))
        left = super().parse_args(ctx, args[:at] if is_command else list(args))
        timeout = ctx.params.pop("command_timeout", None)
        ctx.params["command"] = _command(words, timeout, ctx.params) if words and is_command else None
        return left


def _command(words: list[str], timeout: float | None, given: dict[str, Any]) -> "Command":
    from opspec.sources.capture.command import Command

    return Command(words, timeout).patient_as(given.get("overrides", ()))


@click.command(cls=TakesCommand)
@click.option("--out", type=options.FOLDER, help="The folder for the specs.  [default: opspec-out/<script>]")
@click.option(
    "--values",
    type=click.Choice(["needed", "all", "none"]),
    default="needed",
    show_default=True,
    help="Which specs get the recorded weights and data; the others draw values like them.",
)
@options.overrides
@options.force
@options.console
def capture(
    command: "Command | None",
    out: Path | None,
    values: str,
    overrides: options.Overrides,
    force: bool,
    console: Console,
) -> int:
    """Write a spec for each program that a script or a test run hands to a compiler."""
    from opspec.jobs import capture_folder
    from opspec.report.result_folder import default_out

    if not command:
        raise click.UsageError("give the command after --, as in: opspec capture -- python model.py")
    out = out or default_out(Path(command.script).stem, "capture", str(command))
    result = capture_folder.capture(command, out, capture_folder.Values(values), overrides, force)
    for written in result.written:
        console.emit(written, _describe(written))
    for note in result.notes:
        console.warn(f"note: {note}")
    if result.python and os.path.dirname(result.python) != os.path.dirname(sys.executable):
        console.warn(f"note: run these specs with --python {result.python}")
    if result.interrupted:
        raise click.Abort
    if not result.written:
        console.warn("no program was found")
    return 0 if result.written else 1


def _describe(written: "Written") -> str:
    lines = [f"{written.path}  ({written.target})"]
    if written.failure:
        lines.append(f"  expects: {written.failure.headline[:300]}")
    if held := [what for what, names in (("weights", written.weights), ("data", written.data)) if names]:
        lines.append(f"  holds your {' and '.join(held)}, in {written.path.with_suffix('.values')}")
    return "\n".join(lines)


COMMANDS = [capture]
