"""A campaign's report: one page that needs nothing else."""

import math
import os
from typing import Any
from urllib.parse import quote

from opspec.jobs.campaign import FELL_BACK, Campaign, Subject
from opspec.jobs.causes import Category
from opspec.reduce.numbers.space import Knob, Space
from opspec.report.markdown import inputs_of
from opspec.report.pages import render

_WIDTH, _HEIGHT = 440, 220
_NEUTRAL = ("passed", "invalid", "inconclusive", "unavailable", FELL_BACK)
_STATUSES = ("failed", "passed", FELL_BACK, "not reached")


def report(campaign: Campaign) -> str:
    order = list(Category)
    findings = sorted(
        campaign.findings, key=lambda f: (order.index(f.category), not f.new, not f.confirmed, -len(f.ops))
    )
    rows = [
        {
            "number": number,
            "finding": finding,
            "inputs": inputs_of(finding.spec),
            "folder": quote(os.path.relpath(finding.out, campaign.out)),
        }
        for number, finding in enumerate(findings, 1)
    ]
    sections = {
        kind: [row for row, f in zip(rows, findings, strict=True) if f.category is kind] for kind in order
    }
    ops: dict[str, list[tuple[Subject, list[int]]]] = {status: [] for status in _STATUSES}
    for subject in sorted(campaign.subjects, key=lambda subject: subject.name):
        numbers = [number for number, finding in enumerate(findings, 1) if subject.name in finding.ops]
        ops["failed" if numbers else subject.status].append((subject, numbers))
    subjects = sorted(campaign.subjects, key=lambda subject: not subject.counts["failed"])
    maps = [_map(subject, subject.space) for subject in subjects if subject.space]
    return render(
        "campaign.html",
        campaign=campaign,
        sections=sections,
        ops=ops,
        maps=maps,
        width=_WIDTH,
        height=_HEIGHT,
    )


def _map(subject: Subject, space: Space) -> dict[str, Any]:
    samples = subject.samples
    knobs = sorted(space.knobs, key=lambda knob: -_relevance(subject, knob))[:2]
    signatures = list(dict.fromkeys(label for _, label in samples if label not in _NEUTRAL))
    axes = [
        _Axis(space.name(k), [p[k[0]] for p, _ in samples], n)
        for k, n in zip(knobs, (_WIDTH, _HEIGHT), strict=False)
    ]
    dots = {
        (
            axes[0].place(point[knobs[0][0]]),
            _HEIGHT - axes[1].place(point[knobs[1][0]]) if axes[1:] else _HEIGHT // 2,
            label,
        ): ", ".join(f"{space.name(knob)} = {point[knob[0]]}" for knob in space.knobs)
        for point, label in (samples if knobs else ())
    }
    styles = {label: label.replace(FELL_BACK, "inconclusive") for label in _NEUTRAL} | {
        s: f"failure{n % 5}" for n, s in enumerate(signatures)
    }
    ordered = sorted(dots.items(), key=lambda item: item[0][2] in signatures)  # failures on top
    return {
        "subject": subject,
        "op": subject.spec and subject.spec.op_text,
        "axes": axes,
        "dots": [(x, y, styles[label], title) for (x, y, label), title in ordered],
        "legend": [(styles[label], label) for label in dict.fromkeys(label for _, label in samples)],
    }


def _relevance(subject: Subject, knob: Knob) -> float:
    """How well this number alone tells failing cases from the rest: by size, or by alignment."""
    failed = [point[knob[0]] for point, label in subject.samples if label not in _NEUTRAL]
    passed = [point[knob[0]] for point, label in subject.samples if label == "passed"]
    if not failed or not passed:
        return len(set(failed + passed))

    def gap(test: Any) -> float:
        return abs(sum(map(test, failed)) / len(failed) - sum(map(test, passed)) / len(passed))

    limits = [gap(lambda value, limit=limit: value >= limit) for limit in sorted({*failed, *passed})[:200]]
    return max(*limits, *(gap(lambda value, m=m: value % m == 0) for m in (2, 16, 32)))


class _Axis:
    """Logarithmic, with room for 0."""

    def __init__(self, name: str, values: list[int], length: int) -> None:
        self.name, self._length, self._top = name, length, math.log2(max(values, default=1) + 1) or 1
        ticks = [0, *(4**n for n in range(32) if 4**n <= max(values, default=1))]
        self.ticks = [(self.place(tick), tick) for tick in ticks]

    def place(self, value: int) -> int:
        return round(8 + (self._length - 16) * math.log2(value + 1) / self._top)
