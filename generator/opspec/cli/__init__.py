"""The command line. Each command imports its job only when it runs, so that --help is quick."""

import signal
import sys

import click

from opspec.cli import campaign, capture, corpus, reduce, sweep, tools
from opspec.core.errors import OpspecError


@click.group(
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    commands=[
        *corpus.COMMANDS,
        *reduce.COMMANDS,
        *capture.COMMANDS,
        *sweep.COMMANDS,
        *campaign.COMMANDS,
        *tools.COMMANDS,
    ],
    epilog="Exit codes: 0 as expected, 1 not as expected, 2 bad input or missing toolchain, 3 inconclusive.",
)
@click.version_option(package_name="opspec")
def opspec() -> None:
    """From a short YAML spec to a repro script, MLIR and the minimal failing case."""


def main() -> None:
    for ending in (signal.SIGTERM, signal.SIGHUP):  # these too keep the best case so far
        if signal.getsignal(ending) is signal.SIG_DFL:
            signal.signal(ending, signal.default_int_handler)
    try:
        code = opspec.main(prog_name="opspec", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        code = 2
    except click.Abort:
        click.echo("interrupted", err=True)
        code = 130
    except OpspecError as error:
        click.echo(error, err=True)
        code = 2
    except OSError as error:
        click.echo(f"{error.filename}: {error.strerror}" if error.filename else error, err=True)
        code = 2
    sys.exit(code)
