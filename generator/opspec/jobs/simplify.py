"""Changes to a spec that are not numbers. Each is kept only if the failure stays."""

from collections.abc import Callable

from opspec.case.model import bind
from opspec.case.removals import Removal, removals, without
from opspec.jobs.experiment import Experiment
from opspec.jobs.validity import Measure
from opspec.render import targets
from opspec.spec.model import REMOVE, Spec

Fails = Callable[[Spec], bool]


def as_constructor(experiment: Experiment, spec: Spec, fails: Fails) -> Spec:
    """A layer of a model, written as its own constructor: no download, and its numbers can shrink."""
    case = bind(spec)
    if case.framework != "torch" or not (case.module_path or case.weights):
        return spec
    script = targets.reference_only(case, abstract=True).ending_at("build")
    outcome = experiment.lab.query(script, {"passed": ("torch_modules.describe_op", {})})
    if outcome.status or not (found := outcome.value["found"]):
        return spec
    return rewritten if fails(rewritten := with_constructor(spec, **found)) else spec


def with_constructor(spec: Spec, constructor: str, imports: list[str]) -> Spec:
    op = {"constructor": constructor} | ({"call": call} if (call := spec.get("op", "call")) else {})
    imports = list(dict.fromkeys([*spec.data.get("imports", ()), *imports]))
    return spec.edit({("op",): op, ("imports",): imports or REMOVE})


def fewer_arguments(experiment: Experiment, spec: Spec, fails: Fails) -> Spec:
    elements = experiment.elements(spec)

    def is_simpler(removed: list[Removal]) -> bool:
        other = without(spec, removed)
        if not any(removal.span for removal in removed):
            return True
        return isinstance(experiment.measure(other), Measure) and experiment.elements(other) <= elements

    kept: list[Removal] = []

    def remove(group: list[Removal]) -> None:
        """All at once if it can be done, since most do not matter; else by halves."""
        if is_simpler([*kept, *group]) and fails(without(spec, [*kept, *group])):
            kept.extend(group)
        elif len(group) > 1:
            remove(group[: len(group) // 2])
            remove(group[len(group) // 2 :])

    if candidates := [removal for removal in removals(spec) if is_simpler([removal])]:
        remove(candidates)
    return without(spec, kept)
