"""A sweep's page: its failures, how far the compiler covers each module, and every op."""

import os
from collections import Counter
from dataclasses import dataclass, field
from urllib.parse import quote

from opspec.jobs.sweep_rows import Outcome, Row, Sweep
from opspec.report.markdown import inputs_of
from opspec.report.pages import render


@dataclass
class Module:
    name: str
    calls: Counter[Outcome] = field(default_factory=Counter)  # of ops in it and in the modules inside it
    rows: dict[Row, None] = field(default_factory=dict)  # of its own ops, in order
    inner: dict[str, "Module"] = field(default_factory=dict)


def page(sweep: Sweep) -> str:
    folders = {row: quote(os.path.relpath(row.out, sweep.out)) for row in sweep.rows if row.out}
    failures = [
        (finding, [row for row in sweep.rows if row.finding is finding]) for finding in sweep.findings
    ]
    return render(
        "sweep.html",
        sweep=sweep,
        failures=failures,
        models=_modules(sweep).inner.values(),
        rows=worst_first(sweep),
        folders=folders,
        outcomes=list(Outcome),
        inputs_of=inputs_of,
    )


def worst_first(sweep: Sweep) -> list[Row]:
    return sorted(sweep.rows, key=lambda row: list(Outcome).index(row.outcome))


def _modules(sweep: Sweep) -> Module:
    root = Module("")
    for row in sweep.rows:
        for model, origin in row.uses:
            module = root
            for name in (model, *filter(None, (origin.module_path or "").split("."))):
                module = module.inner.setdefault(name, Module(name))
                module.calls[row.outcome] += 1
            module.rows[row] = None
    return root
