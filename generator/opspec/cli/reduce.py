"""The commands that search: minimize, fuzz and isolate."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from opspec.cli import options
from opspec.cli.console import Console
from opspec.cli.corpus import OpenLab

if TYPE_CHECKING:
    from opspec.jobs.findings import Finding
    from opspec.jobs.run import Result
    from opspec.spec.model import Spec

DEFAULT_OUT = Path("opspec-out")


def one_spec(path: Path, console: Console) -> "Spec":
    from opspec.jobs.load import load_file, only_spec

    loaded = load_file(path)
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
@options.force
@options.console
@options.lab
def minimize(
    path: Path,
    out: Path | None,
    budget: str | None,
    explore: int,
    rule: bool,
    force: bool,
    console: Console,
    open_lab: OpenLab,
) -> int:
    """Find the smallest case with the same failure."""
    from opspec.jobs.minimize import minimize
    from opspec.jobs.progress import Budget

    spec = one_spec(path, console)
    out, limit = out or DEFAULT_OUT / spec.name, Budget.parse(budget) if budget else None
    try:
        with open_lab() as lab:
            return show(minimize(lab, spec, out, limit, explore, rule, force, console.progress), console)
    except KeyboardInterrupt:
        if (out / "spec.yaml").is_file():
            console.say(f"The best case so far is kept; the same command goes on from there.\n{out}")
        raise


@click.command()
@options.paths
@click.option(
    "--out",
    type=options.FOLDER,
    default=DEFAULT_OUT / "fuzz",
    show_default=True,
    help="The campaign's folder.",
)
@click.option(
    "--budget", default="10m", show_default=True, help="A time (90s, 10m, 2h) or a number of drawn cases."
)
@click.option(
    "--seed", type=click.IntRange(0), default=0, show_default=True, help="The same seed draws the same cases."
)
@click.option("--vary", multiple=True, metavar="dtype|layout|options", help="What to draw besides shapes.")
@click.option("--cluster", metavar="ADDRESS", help="Run the trials on this Dask scheduler's workers.")
@options.force
@options.jobs
@options.console
@options.lab
def fuzz(
    paths: Sequence[Path],
    out: Path,
    budget: str,
    seed: int,
    vary: Sequence[str],
    cluster: str | None,
    force: bool,
    jobs: int | None,
    console: Console,
    open_lab: OpenLab,
) -> int:
    """Draw cases around each spec, and minimise every distinct failure."""
    from opspec.jobs.fuzz import Fuzzer
    from opspec.jobs.load import load_all
    from opspec.jobs.progress import Budget
    from opspec.verdict.judge import worst

    loaded, limit = list(load_all(paths)), Budget.parse(budget)
    for message in (m for file in loaded for m in (*file.warnings, file.error) if m):
        console.warn(message)
    if not (specs := [spec for file in loaded for spec in file.specs]):
        return 2
    words = [
        word.strip().removesuffix("s") if word != "options" else word
        for text in vary
        for word in text.split(",")
    ]
    with open_lab(jobs=jobs or (None if cluster else options.workers(None, 8)), cluster=cluster) as lab:
        fuzzer = Fuzzer(lab, out, limit, seed, words, force, console.progress)
        campaign = fuzzer.run(specs, lambda found: show(found, console))
    counts = ", ".join(f"{count} {label}" for label, count in campaign.counts.most_common())
    new = sum(finding.new for finding in campaign.findings)
    console.say(f"{campaign.counts.total()} cases with seed {seed}: {counts}")
    console.say(f"findings: {new} new, {len(campaign.findings) - new} known")
    console.say(str(out / "report.html"))
    return worst([campaign.exit_code, *(2 for file in loaded if file.error)])


@click.command()
@options.spec
@options.out
@options.force
@options.console
@options.lab
def isolate(path: Path, out: Path | None, force: bool, console: Console, open_lab: OpenLab) -> int:
    """Find the op in a whole model that gives its failure."""
    from opspec.jobs.isolate import isolate

    spec = one_spec(path, console)
    with open_lab() as lab:
        return show(
            isolate(lab, spec, out or DEFAULT_OUT / f"{spec.name}-op", force, console.progress), console
        )


COMMANDS = [minimize, fuzz, isolate]
