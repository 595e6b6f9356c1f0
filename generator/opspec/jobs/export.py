"""A case's StableHLO, from its own framework, without allocating its tensors."""

from dataclasses import replace
from typing import NamedTuple

from opspec.case.model import Case
from opspec.jobs.lab import Hooks, Lab
from opspec.render import targets
from opspec.verdict.observation import Observation, observe


class Exported(NamedTuple):
    mlir: str
    roles: list[tuple[int, str, str]]  # an argument's place, its name, and input, parameter or constant


def export(lab: Lab, case: Case) -> Exported | Observation:
    """Or what went wrong."""
    if case.mlir:
        return Exported(case.mlir, [(n, name, "input") for n, name in enumerate(case.names)])
    hooks: Hooks = {"passed": (f"{case.framework}_hooks.exported", {"names": case.names})}
    if case.framework == "torch":
        hooks["before"] = ("torch_hooks.inline_scalars", {"on": case.target == "tt"})
    script = targets.export_only(case)
    outcome = lab.query(script, hooks)
    if outcome.status and case.constructor and "meta" in outcome.output.rpartition("\n\n")[2].lower():
        # Some modules read their own tensors, which the meta device does not hold.
        script = targets.export_only(replace(case, loads_weights=True))
        outcome = lab.query(script, hooks)
    return observe(script, outcome) if outcome.status else Exported(**outcome.value["found"])
