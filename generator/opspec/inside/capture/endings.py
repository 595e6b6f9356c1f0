"""Tells the session of the exception that ends the script, or a test."""

from __future__ import annotations

import sys
from typing import Any

from .patching import around
from .session import Session


def watch_script(session: Session) -> None:
    # Libraries and scripts replace sys.excepthook, but Python announces each call of it.
    def audit(event: str, arguments: Any) -> None:
        if event == "sys.excepthook" and isinstance(arguments[2], Exception):
            session.failed(arguments[2].with_traceback(arguments[3]))

    sys.addaudithook(audit)


def watch_pytest(session: Session, runner: Any) -> None:
    # pytest asks this of every report, once it has marked an expected failure as skipped.
    @around(runner, "check_interactive_exception")
    def check(original: Any, call: Any, report: Any) -> Any:
        if call.excinfo and report.failed:
            session.failed(call.excinfo.value, printed=report.capstdout + report.capstderr)
        return original(call, report)


def watch_unittest(session: Session, result: Any) -> None:
    def add(original: Any, outcome: Any, test: Any, error: Any) -> Any:
        session.failed(error[1])
        return original(outcome, test, error)

    around(result.TestResult, "addError")(add)
    around(result.TestResult, "addFailure")(add)
