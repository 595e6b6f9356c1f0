"""A case's StableHLO, from its own framework, without allocating its tensors."""

from dataclasses import replace
from typing import Any, NamedTuple

from opspec.backends import scripts
from opspec.backends.registry import target_of
from opspec.core.case import Case
from opspec.core.hooks import hook
from opspec.core.observation import Observation
from opspec.core.script import Script
from opspec.inside import jax_hooks, torch_export
from opspec.trial.lab import Lab
from opspec.trial.observe import observe
from opspec.trial.remote import Answer


class Exported(NamedTuple):
    mlir: str
    roles: list[tuple[int, str, str]]  # an argument's place, its name, and input, parameter or constant


def export(lab: Lab, case: Case) -> Exported | Observation:
    """Or what went wrong."""
    if case.mlir:
        return Exported(case.mlir, [(n, name, "input") for n, name in enumerate(case.names)])
    answer, script = _ask(lab, case)
    if (
        not answer.value
        and case.constructor
        and "meta" in answer.outcome.output.rpartition("\n\n")[2].lower()
    ):
        # Some modules read their own tensors, which the meta device does not hold.
        answer, script = _ask(lab, replace(case, loads_weights=True))
    return Exported(**answer.value) if answer.value else observe(script, answer.outcome)


def _ask(lab: Lab, case: Case) -> tuple[Answer[dict[str, Any]], Script]:
    script = scripts.export_only(case)
    if case.framework != "torch":
        return scripts.query(lab, script, hook(jax_hooks.exported, names=case.names)), script
    script.hooks.before = hook(torch_export.inline_scalars, on=target_of(case).inlines_scalars)
    return scripts.query(lab, script, hook(torch_export.exported, names=case.names)), script
