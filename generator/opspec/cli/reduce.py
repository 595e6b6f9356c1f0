"""The commands that make a failure smaller: minimize and isolate."""

import contextlib
import functools
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from opspec.cli import options
from opspec.cli.capture import TakesCommand
from opspec.cli.console import Console
from opspec.cli.corpus import OpenLab

if TYPE_CHECKING:
    from opspec.core.spec import Spec
    from opspec.jobs.findings import Finding
    from opspec.jobs.from_command import UsersRun
    from opspec.jobs.minimize import Plan
    from opspec.jobs.run import Result
    from opspec.sources.capture.command import Command

DEFAULT_OUT = Path("opspec-out")
_spec_or_command = click.argument(
    "path", metavar="[SPEC]", required=False, type=click.Path(path_type=Path, dir_okay=False)
)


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


@contextlib.contextmanager
def users_run(command: "Command", overrides: options.Overrides, open_lab: OpenLab) -> Iterator["UsersRun"]:
    """Its trials run in the command's own interpreter, unless --python names another."""
    from opspec.jobs.from_command import UsersRun

    with contextlib.ExitStack() as labs:
        lab_for = functools.cache(lambda python: labs.enter_context(open_lab(default_python=python)))
        yield UsersRun(command, overrides, lab_for)


@click.command(cls=TakesCommand)
@_spec_or_command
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
@options.jobs
@options.console
@options.lab
def minimize(
    budget: str | None, explore: int, rule: bool, jobs: int | None, console: Console, **given: Any
) -> int:
    """Find the smallest case with the failure of a spec, or of your own script."""
    from opspec.core.progress import Budget
    from opspec.jobs.minimize import Plan

    limit = Budget.parse(budget) if budget else None
    plan = Plan(budget=limit, explore=explore, rule=rule, progress=console.progress, workers=jobs)
    return _reduce("minimize", "", plan, console, **given)


@click.command(cls=TakesCommand)
@_spec_or_command
@options.out
@options.overrides
@options.force
@options.jobs
@options.console
@options.lab
def isolate(jobs: int | None, console: Console, **given: Any) -> int:
    """Find the op in a whole model that gives its failure, and keep its sizes."""
    from opspec.jobs.minimize import Plan

    return _reduce("isolate", "-op", Plan.to_isolate(console.progress, jobs), console, **given)


def _reduce(
    job: str,
    suffix: str,
    plan: "Plan",
    console: Console,
    path: Path | None,
    command: "Command | None",
    out: Path | None,
    overrides: options.Overrides,
    force: bool,
    open_lab: OpenLab,
) -> int:
    from opspec.jobs.minimize import reduce_spec
    from opspec.report.result_folder import ResultFolder, default_out

    try:
        if command and not path:
            with users_run(command, overrides, open_lab) as run:
                out = out or default_out(Path(command.script).stem + suffix, job, run.label)
                return show(run.reduce(ResultFolder(out, force, job, run.label), plan), console)
        if command or not path:
            raise click.UsageError(
                f"give a spec, or a command after --, as in: opspec {job} -- python model.py"
            )
        spec = one_spec(path, console, overrides)
        out = out or default_out(spec.name + suffix, job, spec)
        with open_lab() as lab:
            return show(reduce_spec(lab, spec, ResultFolder(out, force, job), plan), console)
    except KeyboardInterrupt:
        if out and (out / "spec.yaml").is_file():
            console.say(f"The trials so far are kept; the same command goes on from there.\n{out}")
        raise


COMMANDS = [minimize, isolate]
