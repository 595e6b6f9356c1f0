"""The commands around the main job: draft, explain, doctor and setup."""

import click

from opspec.cli import options
from opspec.cli.console import Console
from opspec.cli.corpus import OpenLab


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
            state = click.style(f"{'usable' if check.usable else 'unusable':<9}", fg="green" if check.usable else "red")
            versions = ", ".join(f"{name} {version}" for name, version in check.versions.items())
            detail = f"{check.ran_on}; {versions}" if check.usable else check.reason
            console.emit(check, f"{state}{check.target:<9}{check.framework:<6} {detail}")
            console.progress("trying each target")
    return 0


@click.command()
@click.argument("targets", nargs=-1, required=True, type=click.Choice(["tt", "iree", "torq"], case_sensitive=False))
@options.console
def setup(targets: tuple[str, ...], console: Console) -> int:
    """Install a target's toolchain, pinned, in its own environment."""
    from opspec.trial.setup import setup
    from opspec.trial.toolchain import installed

    for target in targets:
        folder = setup(target, console.warn)
        if target == "tt":
            console.warn("jax-tt-plugin is a third party's patched build of tt-xla. It runs without a card.")
        console.emit({"target": target, "versions": installed(target), "out": str(folder)}, str(folder))
    return 0


COMMANDS = [doctor, setup]
