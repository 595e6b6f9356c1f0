"""The command that tries every op of a model: sweep."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from opspec.cli import options
from opspec.cli.capture import TakesCommand
from opspec.cli.console import Console
from opspec.cli.corpus import OpenLab
from opspec.cli.reduce import users_run

if TYPE_CHECKING:
    from opspec.jobs.sweep_rows import Sweep
    from opspec.sources.capture.command import Command
    from opspec.trial.lab import Lab


@click.command(cls=TakesCommand)
@click.argument("paths", metavar="[SOURCE]...", nargs=-1, type=options.PATH)
@click.option("--out", type=options.FOLDER, help="The sweep's folder.  [default: opspec-out/<source>-sweep]")
@click.option("--junit", type=options.PATH, help="Write the rows as JUnit XML.")
@click.option("--ops-only", is_flag=True, help="Do not also try each model whole.")
@click.option("--cluster", metavar="ADDRESS", help="Run the trials on this Dask scheduler's workers.")
@options.overrides
@options.force
@options.jobs
@options.console
@options.lab
def sweep(
    paths: Sequence[Path],
    command: "Command | None",
    out: Path | None,
    junit: Path | None,
    ops_only: bool,
    cluster: str | None,
    overrides: options.Overrides,
    force: bool,
    jobs: int | None,
    console: Console,
    open_lab: OpenLab,
) -> int:
    """Try every distinct op of specs, MLIR files or your own script, and minimise each failure."""
    from opspec.jobs.sweep import Sweeper, label_of
    from opspec.report import suite
    from opspec.report.result_folder import default_out
    from opspec.report.sweep_folder import SweepFolder

    def sweeper(lab: "Lab", name: str, label: str) -> Sweeper:
        folder = SweepFolder(out or default_out(f"{name}-sweep", "sweep", label), label, force)
        return Sweeper(lab, folder, not ops_only, console.progress)

    if bool(paths) == bool(command):
        raise click.UsageError(
            "give specs or MLIR, or a command after --, as in: opspec sweep -- python model.py"
        )
    suite.check_junit_path(junit)
    workers = jobs or (None if cluster else options.workers(None, 8))
    open_lab = functools.partial(open_lab, jobs=workers, cluster=cluster)
    if command:
        with users_run(command, overrides, open_lab) as run:
            swept = run.sweep(lambda lab: sweeper(lab, Path(command.script).stem, run.label))
    else:
        with open_lab() as lab:
            swept = sweeper(lab, paths[0].resolve().stem, label_of(paths)).of_paths(paths, overrides)
    if junit:
        named = [replace(row.result, spec=suite.title_of(row.to_json())) for row in swept.rows]
        suite.write_junit(junit, [*named, *swept.refused])
    _show(swept, console)
    return swept.exit_code


def _show(swept: "Sweep", console: Console) -> None:
    from opspec.report import table

    for row in swept.rows:
        console.emit(row)
    if not console.as_json:
        console.say(table.of(swept))
    for result in swept.refused:
        console.warn(f"{result.spec}: {result.verdict}: {result.reason}")
    counts = ", ".join(f"{outcome}: {count}" for outcome, count in swept.counts.most_common())
    console.say(f"{len(swept.rows)} distinct ops in {swept.seconds:.0f} s. {counts}")
    console.say(str(swept.out / "report.html"))


COMMANDS = [sweep]
