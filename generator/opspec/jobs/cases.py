"""Hypothesis draws whole specs around one: its shapes, and on request its dtypes, layouts and options."""

from collections.abc import Collection
from typing import Any

from hypothesis import strategies as st

from opspec.backends.registry import target_of
from opspec.core.case import bind
from opspec.core.dtypes import is_float
from opspec.core.errors import OpspecError, SpecError, suggest
from opspec.core.spec import REMOVE, Key, Spec
from opspec.experiment.experiment import Experiment
from opspec.experiment.validity import Measure
from opspec.reduce.numbers.space import Point
from opspec.reduce.numbers.strategy import points
from opspec.reduce.spaces import space_of, template_of
from opspec.sources.specs.load import warnings_of

VARIABLE = ("dtype", "layout", "options")


def what_varies(vary: Collection[str]) -> set[str]:
    """From words such as ["dtypes, options", "layout"], each in the singular or the plural."""
    known = {name.removesuffix("s"): name for name in VARIABLE}
    words = (vary if isinstance(vary, str) else ",".join(vary)).lower().replace(",", " ").split()
    for word in words:
        if word.removesuffix("s") not in known:
            raise OpspecError(f"cannot vary {word!r}; {suggest(word, VARIABLE)}")
    return {known[word.removesuffix("s")] for word in words}


class Neighbourhood:
    def __init__(self, experiment: Experiment, vary: Collection[str] = (), empty: bool = True) -> None:
        self._experiment, self._vary, self._empty = experiment, what_varies(vary), empty
        self._template = template_of(experiment, experiment.spec)
        self.space = space_of(experiment, self._template, shapes_only=True)

    def strategy(self) -> st.SearchStrategy[tuple[Point, Spec]]:
        changes = st.fixed_dictionaries({}, optional=self._choices())
        return st.builds(self._varied, points(self.space, self.space.start, empty=self._empty), changes)

    def _choices(self) -> dict[Key, st.SearchStrategy[Any]]:
        case, choices = bind(self._experiment.spec), dict[Key, list[Any]]()
        if "dtype" in self._vary and case.framework != "mlir":
            choices["dtype",] = ["float32", "bfloat16", "float16"]
        for item in case.inputs if "layout" in self._vary else ():
            layouts = ["contiguous", "strided", "transposed", "channels_last"]
            choices["inputs", item.name, "layout"] = layouts[: len(item.shape) + 1]
        if "options" in self._vary:
            for name, value in case.options.items():
                choices["compile", "options", name] = [
                    REMOVE,
                    *([not value] if isinstance(value, bool) else []),
                ]
            choices |= target_of(case).variations(case)
        return {key: st.sampled_from(values) for key, values in choices.items()}

    def _varied(self, point: Point, changes: dict[Key, Any]) -> tuple[Point, Spec]:
        spec = self._template.fill(point)
        if not changes:
            return point, spec
        if dtype := changes.pop(("dtype",), None):
            case = bind(spec)
            changes |= {
                ("inputs", i.name, "dtype"): dtype if is_float(i.dtype) else i.dtype for i in case.inputs
            }
            changes["dtype",] = dtype
        varied = spec.edit(changes)
        try:
            warnings_of(varied)
        except SpecError:
            return point, spec
        return point, varied if isinstance(self._experiment.measure(varied), Measure) else spec
