"""Changes to a spec that are not numbers. Each is kept only if the failure stays."""

from collections.abc import Callable, Sequence

from opspec.backends import scripts
from opspec.core.case import bind
from opspec.core.hooks import hook
from opspec.core.spec import REMOVE, Spec
from opspec.core.stage import Stage
from opspec.experiment.experiment import Experiment
from opspec.experiment.validity import Measure
from opspec.inside import cut as inside_cut
from opspec.inside import torch_modules
from opspec.reduce.removals import Removal, removals, without
from opspec.reduce.runs import shortest_run
from opspec.trial.lab import Lab

Fails = Callable[[Spec], bool]


def as_constructor(experiment: Experiment, spec: Spec, fails: Fails) -> Spec:
    """A layer of a model, written as its own constructor: no download, and its numbers can shrink."""
    case = bind(spec)
    if case.framework != "torch" or not (case.module_path or case.weights):
        return spec
    script = scripts.reference_only(case, abstract=True).ending_at(Stage.BUILD)
    if not (found := scripts.query(experiment.lab, script, hook(torch_modules.describe_op)).value):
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


def fewer_ops(lab: Lab, spec: Spec, fails: Callable[[Spec], bool]) -> Spec:
    if spec.data["framework"] != "mlir" or "reference" in spec.data:
        return spec
    text, given = spec.get("op", "mlir"), list(spec.data["inputs"].values())

    def cut(kept: Sequence[int]) -> Spec | None:
        if not (found := lab.jaxlib().value(inside_cut.keep, text=text, kept=list(kept))):
            return None
        entries = zip(
            [{"shape": s, "dtype": d} for s, d in found["arguments"]], found["origins"], strict=True
        )
        inputs = {f"arg{n}": entry if was is None else given[was] for n, (entry, was) in enumerate(entries)}
        return spec.edit({("op", "mlir"): found["mlir"], ("inputs",): inputs, ("where",): REMOVE})

    if (count := lab.jaxlib().value(inside_cut.count, text=text)) < 2:
        return spec
    kept = shortest_run(count, lambda kept: bool((part := cut(kept)) and fails(part)))
    return (len(kept) < count and cut(kept)) or spec
