"""The command that runs a campaign: fuzz."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from opspec.cli import options
from opspec.cli.console import Console
from opspec.cli.corpus import OpenLab
from opspec.cli.reduce import DEFAULT_OUT, show

if TYPE_CHECKING:
    from opspec.jobs.campaign import Campaign, CampaignFinding
    from opspec.jobs.run import Result


@click.command()
@click.argument("paths", nargs=-1, type=options.PATH)
@click.option(
    "--catalog", type=click.Choice(["torch", "jax"]), help="In place of specs: that framework's own samples."
)
@click.option("--ops", multiple=True, metavar="GLOB", help="Only these ops of the catalogue. Repeatable.")
@click.option(
    "--chain", type=click.IntRange(1), metavar="N", help="Programs of up to N ops of the catalogue."
)
@click.option(
    "--known", multiple=True, type=options.PATH, metavar="DIR", help="Specs of failures not to report again."
)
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
@click.option(
    "--vary",
    multiple=True,
    metavar="KIND",
    help="size, rank, dtype, layout, values, grad, options, all or none.  "
    "[default: size; with a catalogue, all but options]",
)
@click.option("--cluster", metavar="ADDRESS", help="Run the trials on this Dask scheduler's workers.")
@options.overrides
@options.force
@options.jobs
@options.console
@options.lab
def fuzz(
    paths: Sequence[Path],
    catalog: str | None,
    ops: Sequence[str],
    chain: int | None,
    known: Sequence[Path],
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
    """Draw cases around each spec, or from a catalogue of ops, and minimise every distinct failure."""
    from opspec.core.progress import Budget
    from opspec.core.verdict import worst
    from opspec.jobs.fuzz import Fuzzer
    from opspec.jobs.triage import read_known
    from opspec.report.campaign_folder import CampaignFolder
    from opspec.sources.catalog.ops import Catalog
    from opspec.sources.specs.load import load_all

    if bool(paths) == bool(catalog):
        raise click.UsageError("give either specs or --catalog")
    if (ops or chain) and not catalog:
        raise click.UsageError("--ops and --chain need --catalog")
    loaded, limit, corpus = list(load_all(paths, overrides)), Budget.parse(budget), read_known(known)
    for message in (m for file in loaded for m in (*file.warnings, file.error) if m):
        console.warn(message)
    if not (specs := [spec for file in loaded for spec in file.specs]) and not catalog:
        return 2

    def report(found: "CampaignFinding | Result") -> None:
        if not console.as_json:  # which waits until each finding has all of its ops
            show(found, console)

    with open_lab(jobs=jobs or (None if cluster else options.workers(None, 8)), cluster=cluster) as lab:
        fuzzer = Fuzzer(lab, CampaignFolder(out, force), limit, seed, vary, console.progress, corpus)
        campaign = fuzzer.campaign
        try:
            if catalog:
                fuzzer.run_catalog(Catalog(lab, catalog, overrides), ops, chain or 1, report)
            else:
                fuzzer.run(specs, report)
        finally:
            results: list[CampaignFinding | Result] = [*campaign.refused, *campaign.findings]
            for found in results if console.as_json else ():
                show(found, console)
    _summarise(campaign, console)
    console.say(str(out / "report.html"))
    return worst([campaign.exit_code, *(2 for file in loaded if file.error)])


def _summarise(campaign: "Campaign", console: Console) -> None:
    def listed(counts: Counter[str]) -> str:
        return ", ".join(f"{count} {label}" for label, count in counts.most_common())

    new = [finding for finding in campaign.findings if finding.new]
    known = len(campaign.findings) - len(new) + len(campaign.known)
    console.say(f"{campaign.counts.total()} cases with seed {campaign.seed}: {listed(campaign.counts)}")
    if campaign.catalog:
        console.say(f"{len(campaign.subjects)} ops: {listed(campaign.statuses)}")
    console.say(f"findings: {len(new)} new, {known} known")
    if new:
        console.say(f"new: {listed(Counter(str(finding.category) for finding in new))}")


COMMANDS = [fuzz]
