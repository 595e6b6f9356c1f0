"""Hypothesis draws whole specs around one: its shapes, and on request the other kinds of change."""

from collections.abc import Collection

from hypothesis import strategies as st

from opspec.core.errors import SpecError
from opspec.core.spec import Spec
from opspec.experiment.experiment import Experiment
from opspec.experiment.validity import Measure
from opspec.jobs.changes import KINDS, Change, what_varies
from opspec.reduce.numbers.space import Point
from opspec.reduce.numbers.strategy import points
from opspec.reduce.spaces import space_of, template_of
from opspec.sources.specs.load import warnings_of


class Neighbourhood:
    def __init__(self, experiment: Experiment, vary: Collection[str] = (), empty: bool = True) -> None:
        self._experiment, self._empty = experiment, empty
        self._vary = what_varies(vary) - {"size"}  # `points` draws sizes, and keeps to the spec's dims
        self._template = template_of(experiment, experiment.spec)
        self.space = space_of(experiment, self._template, shapes_only=True)

    def strategy(self) -> st.SearchStrategy[tuple[Point, Spec]]:
        changes = st.fixed_dictionaries({}, optional={k: KINDS[k] for k in KINDS if k in self._vary})
        return st.builds(self._varied, points(self.space, self.space.start, empty=self._empty), changes)

    def _varied(self, point: Point, changes: dict[str, Change]) -> tuple[Point, Spec]:
        spec = self._template.fill(point)
        for kind in KINDS:
            changed = changes[kind](spec) if kind in changes else spec
            is_new = changed.data != spec.data and target_takes(changed)
            if is_new and isinstance(self._experiment.measure(changed), Measure):
                spec = changed
        return point, spec


def target_takes(spec: Spec) -> bool:
    try:
        warnings_of(spec)
    except SpecError:
        return False
    return True
