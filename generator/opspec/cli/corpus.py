"""The commands over many specs: validate, generate, run and compare."""

import fnmatch
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from opspec.cli import options
from opspec.cli.console import Console
from opspec.core.errors import OpspecError

if TYPE_CHECKING:
    from opspec.jobs.run import Result
    from opspec.sources.specs.load import Loaded
    from opspec.trial.lab import Lab

OpenLab = Callable[..., "Lab"]
_SPECS_PER_WORKER = 40  # when generating: about as long as a worker takes to start


@click.command()
@options.paths
@options.overrides
@options.console
@options.lab
def validate(paths: Sequence[Path], overrides: options.Overrides, console: Console, open_lab: OpenLab) -> int:
    """Check specs without running any of their code."""
    from opspec.sources.specs.load import load_all

    valid = wrong = 0
    for loaded in load_all(paths, overrides):
        for message in filter(None, [*loaded.warnings, loaded.error]):
            console.warn(message)
        console.emit(
            {
                "spec": str(loaded.path),
                "valid": not loaded.error,
                "error": loaded.error,
                "warnings": loaded.warnings,
            }
        )
        valid, wrong = valid + len(loaded.specs), wrong + bool(loaded.error)
    console.say(f"{valid} valid" + (f", {wrong} wrong" if wrong else ""))
    return 2 if wrong else 0


@click.command()
@options.paths
@click.option(
    "--out", type=options.FOLDER, default="generated", show_default=True, help="Where the folders go."
)
@click.option(
    "--check", is_flag=True, help="Write nothing; exit 1 if anything is stale, 2 if it cannot be compared."
)
@click.option(
    "--stage",
    type=str.lower,
    metavar="stablehlo|spmd|hlo|ttir|ttnn",
    help="The IR for minimal.mlir.  [default: ttir for tt, else stablehlo]",
)
@click.option("--lit", is_flag=True, help="Also write a lit test, for targets that have a command line.")
@options.force
@options.overrides
@options.jobs
@options.console
@options.lab
def generate(
    paths: Sequence[Path], jobs: int | None, console: Console, open_lab: OpenLab, **settings: Any
) -> int:
    """Write repro.py and minimal.mlir for each spec."""
    from opspec.core.verdict import worst
    from opspec.jobs.generate import Generator
    from opspec.sources.specs.files import find

    counts: Counter[str] = Counter()
    codes = set()
    work = 1 if jobs else len(list(find(paths))) // _SPECS_PER_WORKER
    with open_lab(jobs=options.workers(jobs, work)) as lab:
        for result in Generator(lab, **settings).run(paths, console.progress):
            for note in result.notes:
                console.warn(note)
            console.emit(
                result, f"{result.status:<8} {result.out}" if result.status in ("written", "removed") else ""
            )
            counts[result.status] += 1
            codes.add(result.exit_code)
    console.say(", ".join(f"{count} {status}" for status, count in counts.items()))
    return worst(codes)


@click.command()
@options.paths
@click.option(
    "-k", "--select", "patterns", multiple=True, help="Only specs whose path holds this text or glob."
)
@click.option("--target", "targets", multiple=True, help="Only specs for this target.")
@click.option("--junit", type=options.PATH, help="Write the results as JUnit XML.")
@click.option(
    "--against", metavar="PYTHON|FILE", help="Show what changed since another interpreter or a saved run."
)
@click.option("--log", "show_log", is_flag=True, help="Print each script's output.")
@options.overrides
@options.jobs
@options.console
@options.lab
def run(
    paths: Sequence[Path],
    patterns: Sequence[str],
    targets: Sequence[str],
    junit: Path | None,
    against: str | None,
    show_log: bool,
    overrides: options.Overrides,
    jobs: int | None,
    console: Console,
    open_lab: OpenLab,
) -> int:
    """Run each spec and give its verdict."""
    from opspec.core.verdict import worst
    from opspec.jobs.run import run_all
    from opspec.report import suite

    selected = _select(paths, patterns, targets, overrides, console)
    suite.check_junit_path(junit, Path(against) if against else None)
    jobs = options.workers(jobs, len(selected) // 3)
    before = None
    if against and against.endswith((".json", ".jsonl")):
        before = suite.read_run(Path(against))
    elif against:
        console.progress(f"running with {against}")
        with open_lab(jobs=jobs, python=against) as lab:
            before = [result.to_json() for result in run_all(lab, selected)]
    results: list[Result] = []
    earlier = {line["spec"]: line for line in before or ()}
    with open_lab(jobs=jobs) as lab:
        console.progress("starting")
        for alone in run_all(lab, selected):
            result = replace(alone, failed_before=suite.failed(earlier.get(alone.spec)))
            if show_log:
                console.warn(result.log)
            console.result(result)
            results.append(result)
            console.progress(f"{len(results)} of {len(selected)} done")
    if len(results) > 1:
        console.say(
            "\n"
            + "\n".join(f"{n:>5}  {status}" for status, n in Counter(r.status for r in results).most_common())
        )
    if junit:
        suite.write_junit(junit, results)
    if before is not None:
        names = {result.spec for result in results}
        changes = list(
            suite.changes([line for line in before if line["spec"] in names], [r.to_json() for r in results])
        )
        console.say("\n".join([f"\n{len(changes)} changed since {against}", *map(_change, changes)]))
    return worst(result.exit_code for result in results)


def _select(
    paths: Sequence[Path],
    patterns: Sequence[str],
    targets: Sequence[str],
    overrides: options.Overrides,
    console: Console,
) -> list["Loaded"]:
    from opspec.core.case import bind
    from opspec.sources.specs.files import find
    from opspec.sources.specs.load import load_file

    selected = []
    for path, folder in find(paths):
        if not patterns or any(fnmatch.fnmatch(str(path), f"*{pattern}*") for pattern in patterns):
            loaded = load_file(path, folder, overrides)
            specs = [spec for spec in loaded.specs if not targets or bind(spec).target in targets]
            if specs or loaded.error:
                selected.append(loaded._replace(specs=specs))
                for warning in loaded.warnings:
                    console.warn(warning)
    if not selected:
        raise OpspecError("no spec matches the selection")
    return selected


@click.command()
@click.argument("before", type=options.PATH)
@click.argument("after", type=options.PATH)
@options.console
def compare(before: Path, after: Path, console: Console) -> int:
    """Show what changed between two outputs of `run --json`, or two sweeps."""
    from opspec.report import suite

    changes = list(suite.changes(suite.read_run(before), suite.read_run(after)))
    for change in changes:
        console.emit(change, _change(change))
    console.say(f"{len(changes)} changed")
    return int(bool(changes))


def _change(change: tuple[str, str, str]) -> str:
    return "{}\n  before  {:.200}\n  after   {:.200}".format(*change)


COMMANDS = [validate, generate, run, compare]
