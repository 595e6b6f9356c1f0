"""A sweep as text for the terminal. The worst rows come last, where they stay in view."""

from opspec.core.case import bind
from opspec.jobs.sweep_rows import Outcome, Row, Sweep
from opspec.report.coverage import worst_first

_WIDEST = 60  # characters of a column that others line up behind


def of(sweep: Sweep) -> str:
    rows = worst_first(sweep)[::-1]
    cells = [["outcome", "calls", "op", "inputs", "first call"], *map(_cells, rows)]
    widths = [min(max(map(len, column)), _WIDEST) for column in zip(*cells, strict=True)]
    lines = ["  ".join(map(str.ljust, line, widths)).rstrip() for line in cells]
    return "\n".join([lines[0], *(line + _details(row) for line, row in zip(lines[1:], rows, strict=True))])


def _cells(row: Row) -> list[str]:
    shapes = ["x".join(map(str, item.shape)) or "[]" for item in bind(row.spec).inputs]
    code = "; ".join(row.code.splitlines())
    return [row.outcome, str(len(row.uses)), code[:200], ", ".join(shapes[:8]), str(row.uses[0].origin)]


def _details(row: Row) -> str:
    lines = row.result.details if row.outcome in (Outcome.FAILS, Outcome.NOT_TRIED) else []
    return "".join(f"\n    {line[:300]}" for line in [*lines, *([str(row.out)] if row.out else [])])
