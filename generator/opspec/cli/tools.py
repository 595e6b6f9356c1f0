"""The commands around the main job: draft, explain, bisect, clean, doctor and setup."""

import sys
from pathlib import Path

import click

from opspec.cli import options
from opspec.cli.console import Console
from opspec.cli.corpus import OpenLab
from opspec.cli.reduce import one_spec
from opspec.core.errors import OpspecError


@click.command()
@click.argument("log", type=click.Path(path_type=Path, dir_okay=False, allow_dash=True))
@options.console
@options.lab
def draft(log: Path, console: Console, open_lab: OpenLab) -> int:
    """Print a spec made from a log; - reads standard input."""
    from opspec.jobs.draft import draft_from

    with open_lab() as lab:
        drafted = draft_from(sys.stdin.buffer if str(log) == "-" else log, lab)
    if not drafted:
        console.warn(f"{log}: no failure found in it")
        return 1
    console.emit(drafted, drafted.text.rstrip("\n"))
    return 0


@click.command()
@options.spec
@options.out
@click.option(
    "--disable",
    "passes",
    multiple=True,
    metavar="PASS",
    help="Try without this XLA pass, and skip the bisection.",
)
@options.overrides
@options.force
@options.console
@options.lab
def explain(
    path: Path,
    out: Path | None,
    passes: tuple[str, ...],
    overrides: options.Overrides,
    force: bool,
    console: Console,
    open_lab: OpenLab,
) -> int:
    """Name the failing pass, dump the IR after each, and find what makes the failure go away."""
    from opspec.jobs.explain import explain
    from opspec.report.result_folder import default_out

    spec = one_spec(path, console, overrides)
    out = out or default_out(f"{spec.name}-explain", "explain", spec)
    with open_lab() as lab:
        explained = explain(lab, spec, out, passes, force, console.progress)
    if not console.as_json:
        console.result(explained.result)
    console.emit(explained, "\n".join([*explained.sentences(), str(explained.out)]))
    return explained.exit_code


@click.command()
@options.spec
@click.option(
    "--package", metavar="NAME", help="The one to vary.  [default: the one that brings the compiler]"
)
@click.option("--from", "oldest", metavar="VERSION", help="The oldest release to try.")
@click.option("--to", "newest", metavar="VERSION", help="The newest release to try.")
@options.out
@options.overrides
@options.force
@options.console
@options.lab
def bisect(
    path: Path,
    package: str | None,
    oldest: str | None,
    newest: str | None,
    out: Path | None,
    overrides: options.Overrides,
    force: bool,
    console: Console,
    open_lab: OpenLab,
) -> int:
    """Find the release that broke a spec, or fixed it."""
    from opspec.jobs.bisect import Wanted, bisect
    from opspec.report.releases import ReleasesReport

    spec = one_spec(path, console, overrides)
    report = ReleasesReport(spec, out, force, is_changed=bool(overrides))
    with open_lab() as lab:
        found = report.keep(
            bisect(lab, spec, Wanted(package, oldest, newest), console.warn, console.progress)
        )
    console.emit(found, "\n".join([*found.sentences(), str(found.out)]))
    return found.exit_code


@click.command()
@options.console
def clean(console: Console) -> int:
    """Free the environments and downloads of bisect."""
    from opspec.backends.environments import free, megabytes

    count, size = free()
    console.emit(
        {"environments": count, "bytes": size}, f"removed {count} environments; freed {megabytes(size)}"
    )
    return 0


@click.command()
@options.console
@options.lab
def doctor(console: Console, open_lab: OpenLab) -> int:
    """Run a trivial op on each target, and say how to get those that are missing."""
    from opspec.jobs.doctor import doctor

    with open_lab(jobs=options.workers(None, 2)) as lab:
        console.say(f"Python {lab.toolchain.versions['python']} at {lab.python}")
        console.progress("trying each target")
        for check in doctor(lab):
            state = click.style(
                f"{'usable' if check.usable else 'unusable':<9}", fg="green" if check.usable else "red"
            )
            versions = ", ".join(f"{name} {version}" for name, version in check.versions.items())
            detail = f"{check.ran_on}; {versions}" if check.usable else check.reason
            console.emit(check, f"{state}{check.target:<9}{check.framework:<6} {detail}")
            console.progress("trying each target")
    return 0


@click.command()
@click.argument("targets", nargs=-1, required=True)
@options.console
def setup(targets: tuple[str, ...], console: Console) -> int:
    """Install a target's toolchain (tt, iree or torq), pinned, in its own environment."""
    from opspec.backends.install import setup
    from opspec.backends.registry import target_named
    from opspec.trial.toolchain import installed

    chosen = [target_named(name.lower()) for name in targets]
    for target in chosen:
        if not target.pins:
            raise OpspecError(f"{target.name} needs no setup; `opspec doctor` says whether it works")
    for target in chosen:
        folder = setup(target, console.warn)
        if target.setup_note:
            console.warn(target.setup_note)
        console.emit(
            {"target": target.name, "versions": installed(target.name), "out": str(folder)}, str(folder)
        )
    return 0


COMMANDS = [draft, explain, bisect, clean, doctor, setup]
