"""The command that runs a campaign: fuzz."""

from collections.abc import Sequence
from pathlib import Path

import click

from opspec.cli import options
from opspec.cli.console import Console
from opspec.cli.corpus import OpenLab
from opspec.cli.reduce import DEFAULT_OUT, show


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
@options.overrides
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
    overrides: options.Overrides,
    force: bool,
    jobs: int | None,
    console: Console,
    open_lab: OpenLab,
) -> int:
    """Draw cases around each spec, and minimise every distinct failure."""
    from opspec.core.progress import Budget
    from opspec.core.verdict import worst
    from opspec.jobs.fuzz import Fuzzer
    from opspec.report.campaign_folder import CampaignFolder
    from opspec.sources.specs.load import load_all

    loaded, limit = list(load_all(paths, overrides)), Budget.parse(budget)
    for message in (m for file in loaded for m in (*file.warnings, file.error) if m):
        console.warn(message)
    if not (specs := [spec for file in loaded for spec in file.specs]):
        return 2
    with open_lab(jobs=jobs or (None if cluster else options.workers(None, 8)), cluster=cluster) as lab:
        fuzzer = Fuzzer(lab, CampaignFolder(out, force), limit, seed, vary, console.progress)
        campaign = fuzzer.run(specs, lambda found: show(found, console))
    counts = ", ".join(f"{count} {label}" for label, count in campaign.counts.most_common())
    new = sum(finding.new for finding in campaign.findings)
    console.say(f"{campaign.counts.total()} cases with seed {seed}: {counts}")
    console.say(f"findings: {new} new, {len(campaign.findings) - new} known")
    console.say(str(out / "report.html"))
    return worst([campaign.exit_code, *(2 for file in loaded if file.error)])


COMMANDS = [fuzz]
