"""The command that tries every op of a model: sweep."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from opspec.cli import options
from opspec.cli.console import Console
from opspec.cli.corpus import OpenLab

if TYPE_CHECKING:
    from opspec.jobs.sweep_rows import Sweep


@click.command()
@click.argument("paths", metavar="SOURCE...", nargs=-1, type=options.PATH)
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
    """Try every distinct op of specs, MLIR files or folders of them, and minimise each failure."""
    from opspec.jobs.sweep import Sweeper, label_of
    from opspec.report.result_folder import default_out
    from opspec.report.sweep_folder import SweepFolder

    sources = label_of(paths)
    folder = SweepFolder(
        out or default_out(f"{paths[0].resolve().stem}-sweep", "sweep", sources), sources, force
    )
    with open_lab(jobs=jobs or (None if cluster else options.workers(None, 8)), cluster=cluster) as lab:
        swept = Sweeper(lab, folder, not ops_only, console.progress).of_paths(paths, overrides)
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
