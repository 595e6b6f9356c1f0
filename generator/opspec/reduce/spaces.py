"""Joins a spec's numbers to the framework's word on which cases are valid."""

import math
from collections.abc import Collection, Mapping
from typing import NamedTuple

from opspec.core.case import bind
from opspec.core.spec import Spec
from opspec.experiment.experiment import Experiment
from opspec.experiment.validity import Measure
from opspec.reduce.axes import axes_of
from opspec.reduce.numbers.history import History
from opspec.reduce.numbers.space import Point, Space
from opspec.reduce.template import Template

MOST_NUMBERS = 100  # each is probed against the others


class NumberSearch(NamedTuple):
    """What one search for numbers has learnt."""

    template: Template
    history: History
    found: Spec  # the best case when it ended, at the template's ranks
    needed_axes: Mapping[str, Collection[int]] | None = None  # of size 1; without them all, it passed


def template_of(experiment: Experiment, spec: Spec) -> Template:
    return Template(spec, axes_of(experiment.lab, spec))


def space_of(experiment: Experiment, template: Template, shapes_only: bool) -> Space:
    if len(template.numbers) > MOST_NUMBERS:
        count = f"{len(template.numbers)} numbers, and a search takes at most {MOST_NUMBERS}"
        raise template.spec.error(("op",), f"the op and its inputs have {count}; run `opspec isolate` first")
    own = experiment.measure(template.spec)
    # jax takes a window larger than its input and returns nothing, which is not the op any more.
    gives_values = isinstance(own, Measure) and all(map(math.prod, own.outputs))

    def measure(point: Point) -> int | None:
        spec = template.fill(point)
        if not template.allows(spec):
            return None
        sizes = [item.size for item in bind(spec).inputs]
        found = experiment.measure(spec)
        if not isinstance(found, Measure):
            # If the framework cannot check even the spec's own case, only trials can tell.
            return None if isinstance(own, Measure) else sum(sizes)
        if gives_values and all(sizes) and not all(map(math.prod, found.outputs)):
            return None
        return sum(sizes) + found.parameters

    return Space(template.numbers, measure, shapes_only)


def shapes_of(spec: Spec) -> str:
    return ", ".join("x".join(map(str, shape)) or "scalar" for shape in list(spec.shapes.values())[:8])
