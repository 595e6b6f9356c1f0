"""Where the commands' output goes: results to stdout, everything else to stderr."""

import json
import sys
from typing import TYPE_CHECKING, Any, Protocol, Self

import click

if TYPE_CHECKING:
    from rich.status import Status

    from opspec.jobs.findings import Finding
    from opspec.jobs.run import Result

_COLOURS = {0: "green", 1: "red", 2: "red", 3: "yellow"}


class Record(Protocol):
    def to_json(self) -> dict[str, Any]: ...


class Console:
    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json
        self._status: Status | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._clear()

    def progress(self, text: str) -> None:
        if not sys.stderr.isatty():
            return
        from rich.console import Console as Terminal
        from rich.status import Status
        from rich.text import Text

        line = Text(text, no_wrap=True, overflow="ellipsis")
        status = self._status = self._status or Status(line, console=Terminal(stderr=True))
        status.update(line)
        status.start()

    def _clear(self) -> None:
        if self._status:
            self._status.stop()

    def say(self, text: str) -> None:
        """For people; with --json it goes to stderr."""
        self._clear()
        click.echo(text, err=self.as_json)

    def warn(self, text: str) -> None:
        self._clear()
        click.echo(text, err=True)

    def emit(self, record: Record | dict[str, Any], text: str = "") -> None:
        self._clear()
        if self.as_json:
            click.echo(json.dumps(record if isinstance(record, dict) else record.to_json()))
        elif text:
            click.echo(text)

    def result(self, result: "Result") -> None:
        where = f"  ({result.ran_on}, {result.seconds:.1f} s)" if result.ran_on else ""
        head = f"{click.style(f'{result.verdict:<13}', fg=_COLOURS[result.exit_code])}{result.spec}{where}"
        self.emit(result, "\n".join([head, *(f"{'':<13}{line[:400]}" for line in result.details)]))

    def finding(self, finding: "Finding") -> None:
        from opspec.report.markdown import elements_of, inputs_of

        result, failure = finding.result, finding.result.failure
        assert failure
        state = "confirmed in a new process" if finding.confirmed else "NOT confirmed"
        same = "same error" if failure.has_message else "same symptom"
        lines = [
            f"{click.style(failure.headline[:300], bold=True)}  ({result.ran_on}, {same})",
            *(f"  {line}" for line in finding.spec.op_text.splitlines()),
            f"  {inputs_of(finding.spec)[:400]}",
            *([f"  {finding.origin}"] if any(finding.origin) else []),
            f"  {elements_of(finding)}; no smaller case found in {finding.trials} trials",
            f"  {result.seconds:.1f} s; {state}",
            *(f"  {sentence}" for sentence in (*finding.insight.sentences(), *finding.notes)),
            str(finding.out),
        ]
        self.emit(finding, "\n".join(lines))
