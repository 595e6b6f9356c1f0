"""The commands that make a failure smaller: minimize and isolate."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from opspec.cli import options
from opspec.cli.console import Console
from opspec.cli.corpus import OpenLab

if TYPE_CHECKING:
    from opspec.core.spec import Spec
    from opspec.jobs.findings import Finding
    from opspec.jobs.run import Result

DEFAULT_OUT = Path("opspec-out")


def one_spec(path: Path, console: Console, overrides: options.Overrides = ()) -> "Spec":
    from opspec.sources.specs.load import load_file, only_spec

    loaded = load_file(path, overrides=overrides)
    for warning in loaded.warnings:
        console.warn(warning)
    return only_spec(loaded)


def show(found: "Finding | Result", console: Console) -> int:
    from opspec.jobs.findings import Finding

    if isinstance(found, Finding):
        console.finding(found)
    else:
        console.result(found)
    return found.exit_code


@click.command()
@options.spec
@options.out
@click.option("--budget", help="Stop after this time (10m) or number of trials, and confirm the best so far.")
@click.option(
    "--explore",
    type=click.IntRange(0),
    default=0,
    help="More trials that Hypothesis may draw below the best case.",
)
@click.option("--rule", is_flag=True, help="Spend more trials on a rule for which shapes fail.")
@options.overrides
@options.force
@options.console
@options.lab
def minimize(
    path: Path,
    out: Path | None,
    budget: str | None,
    explore: int,
    rule: bool,
    overrides: options.Overrides,
    force: bool,
    console: Console,
    open_lab: OpenLab,
) -> int:
    """Find the smallest case with the same failure."""
    from opspec.core.progress import Budget
    from opspec.jobs.minimize import minimize
    from opspec.report.result_folder import ResultFolder, default_out

    spec = one_spec(path, console, overrides)
    out, limit = out or default_out(spec.name, "minimize", spec), Budget.parse(budget) if budget else None
    try:
        with open_lab() as lab:
            return show(
                minimize(lab, spec, ResultFolder(out, force), limit, explore, rule, console.progress), console
            )
    except KeyboardInterrupt:
        if (out / "spec.yaml").is_file():
            console.say(f"The trials so far are kept; the same command goes on from there.\n{out}")
        raise


@click.command()
@options.spec
@options.out
@options.overrides
@options.force
@options.console
@options.lab
def isolate(
    path: Path,
    out: Path | None,
    overrides: options.Overrides,
    force: bool,
    console: Console,
    open_lab: OpenLab,
) -> int:
    """Find the op in a whole model that gives its failure."""
    from opspec.jobs.isolate import isolate
    from opspec.report.result_folder import ResultFolder, default_out

    spec = one_spec(path, console, overrides)
    with open_lab() as lab:
        return show(
            isolate(
                lab,
                spec,
                ResultFolder(out or default_out(f"{spec.name}-op", "isolate", spec), force, "isolate"),
                console.progress,
            ),
            console,
        )


COMMANDS = [minimize, isolate]
