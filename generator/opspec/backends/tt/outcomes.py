"""Tells the compiler's failures from the mock's own, and from what the plugin prints as it closes."""

import re
from dataclasses import replace

from opspec.backends.tt import boards
from opspec.backends.tt.mock import NO_CARD
from opspec.core.failure import Failure, Kind
from opspec.core.observation import Observation, Obstacle
from opspec.core.script import Script
from opspec.core.stage import Stage
from opspec.core.verdict import Verdict
from opspec.trial.worker import Outcome

# A log line that is no error: tt-metal's "<time> | info | UMD | Closing devices", or the plugin's own.
_CHATTER = re.compile(
    r"(?:\x1b\[[\d;]*m)*\d{4}-\d\d-\d\d [\d:.]+\S* "
    r"(?:\| \S*(?:info|debug|trace|warning)\b|.{0,80} (?:INFO|WARN|\d)\|)"
)
_KERNEL_BUILD = re.compile(r"build failed|Failed to generate binaries|(?:compile|link) failure")


def without_teardown(outcome: Outcome) -> Outcome:
    """The plugin closes the device after Python has printed the error, whose end these lines would seem."""
    lines = outcome.output.splitlines(keepends=True)
    last = max(
        (n for n, line in enumerate(lines) if line.startswith("Traceback (most recent")), default=len(lines)
    )
    kept = lines[:last] + [line for line in lines[last:] if not _CHATTER.match(line)]
    while kept and _CHATTER.match(kept[-1]):
        kept.pop()
    return replace(outcome, output="".join(kept))


def excusing_the_mock(script: Script, seen: Observation) -> Observation:
    failure = seen.failure
    if script.untested != NO_CARD or not failure:
        return seen
    if failure.stage is Stage.BUILD:
        reason = f"the mock card does not start ({failure.headline}); see `opspec doctor`"
        is_limit = seen.obstacle and "memory" in seen.obstacle.reason
        return seen if is_limit else replace(seen, obstacle=Obstacle(Verdict.UNAVAILABLE, reason))
    if seen.obstacle or failure.stage is not Stage.RUN or not (fault := _own_fault(script, failure)):
        return seen
    aside = f"the mock card {fault}, which is no finding"
    return replace(seen, failure=None, aside="; ".join(filter(None, [seen.aside, aside])))


def _own_fault(script: Script, failure: Failure) -> str | None:
    """Of a failure after the compile."""
    if failure.kind in (Kind.SIGNAL, Kind.TIMEOUT) and "TT_" not in failure.text:
        return f"ended in {failure.signal or 'a timeout'}"
    # Its Wormhole kernels are built from the files of two releases, which do not always fit.
    if boards.of(script.case).is_wormhole and _KERNEL_BUILD.search(failure.text):
        return "could not build a kernel"
    return None
