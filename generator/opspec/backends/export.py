"""A case's StableHLO, from its own framework; where it can be, without allocating its tensors."""

import json
import re
from dataclasses import replace
from typing import Any, NamedTuple

from opspec.backends import locations, scripts
from opspec.backends.frameworks import Torch, begin
from opspec.backends.frameworks.base import Form
from opspec.backends.frameworks.torch_export import tensor_names, write_for_worker
from opspec.backends.registry import target_of
from opspec.core.case import Case
from opspec.core.hooks import hook
from opspec.core.observation import Observation, Obstacle
from opspec.core.script import Script
from opspec.core.stage import Stage
from opspec.core.untraced import Untraced
from opspec.core.verdict import Verdict
from opspec.inside import jax_export, torch_export
from opspec.trial.lab import Lab
from opspec.trial.observe import NOT_REACHED, observe
from opspec.trial.remote import Answer

_PROGRESS = re.compile(r"^tracing (\{.*\}|null)\n", re.MULTILINE)  # what the tracer says before each op
# Code that calls torch_xla itself, as to shard a tensor, needs torch_xla's own tensors.
_NEEDS_XLA_TENSORS = re.compile(r"torch_xla|torch\.ops\.(?:xla|tt)\b|tt_torch")


class Exported(NamedTuple):
    mlir: str
    roles: list[tuple[int, str, str]]  # an argument's place, its name, and input, parameter or constant
    note: str = ""  # which decompositions were used
    needs_tracer: bool = False  # whether torch_xla alone could not have given it


def export(lab: Lab, case: Case) -> Exported | Observation:
    """Or what went wrong."""
    if case.mlir:
        return Exported(case.mlir, [(n, name, "input") for n, name in enumerate(case.names)])
    if case.framework != "torch":
        script, names = scripts.export_only(case), [item.name for item in case.inputs if not item.is_dim]
        answer = scripts.query(lab, script, hook(jax_export.exported, names=names))
        return _exported(case, answer.value) if answer.value else observe(script, answer.outcome)
    if case.code_reads_mesh or _NEEDS_XLA_TENSORS.search(f"{case.call} {case.imports}"):
        return _plainly(lab, case)
    if target_of(case).decompositions(case):
        return _with_tracer(lab, case)
    plain = _plainly(lab, case)
    is_stuck = isinstance(plain, Observation) and plain.failure and plain.failure.stage is Stage.TRACE
    return _with_tracer(lab, case) if is_stuck and not case.mesh else plain


def traceable(lab: Lab, case: Case) -> Case | Observation:
    """The case, marked if its script must bring the tracer to get StableHLO; or the op that is in the way."""
    if case.framework != "torch" or not target_of(case).takes_stablehlo:
        return case
    if isinstance(exported := export(lab, case), Exported):
        return replace(case, decomposes=exported.needs_tracer)
    return replace(exported, ran_on=scripts.repro(case).ran_on) if exported.untraced else case


def routed(lab: Lab, case: Case) -> Case:
    """For a script that is wanted even if its op cannot be traced."""
    return found if isinstance(found := traceable(lab, case), Case) else case


def _plainly(lab: Lab, case: Case) -> Exported | Observation:
    answer = _ask(lab, script := scripts.export_only(case))
    if (
        not answer.value
        and case.constructor
        and "meta" in answer.outcome.output.rpartition("\n\n")[2].lower()
    ):
        # Some modules read their own tensors, which the meta device does not hold.
        answer = _ask(lab, script := scripts.export_only(replace(case, loads_weights=True)))
    return _exported(case, answer.value) if answer.value else observe(script, answer.outcome)


def _with_tracer(lab: Lab, case: Case) -> Exported | Observation:
    """On shapes alone, and only if that fails on values."""
    answer = _ask(lab, script := _tracing_script(case, "abstract"))
    may_need_values = answer.outcome.stage is Stage.BUILD or (_last_place(answer) or {}).get(
        "may_need_values"
    )
    if not answer.value and may_need_values and case.input_bytes <= lab.machine.memory:
        answer = _ask(lab, script := _tracing_script(case, "real"))
    if answer.value:
        return _exported(case, answer.value)._replace(needs_tracer=True)
    if answer.outcome.stage is Stage.TRACE and not _last_place(
        answer
    ):  # every op was taken, but not the graph
        singly = _ask(lab, script, one_by_one=True)
        return _untraced(script, answer, None if singly.value else _last_place(singly))
    return _untraced(script, answer, _last_place(answer))


def _tracing_script(case: Case, form: Form) -> Script:
    framework = begin(_unsharded(case))
    assert isinstance(framework, Torch)
    framework.build(form)
    write_for_worker(framework, compiling=case.mode == "compile")
    return framework.script


def _unsharded(case: Case) -> Case:
    """The tracer knows no mesh. A target with decompositions of its own shards the traced graph."""
    inputs = tuple(replace(item, sharding=None) for item in case.inputs)
    return replace(case, mesh={}, inputs=inputs, output_sharding=None)


def _ask(lab: Lab, script: Script, one_by_one: bool = False) -> Answer[dict[str, Any]]:
    case, target = script.case, target_of(script.case)
    rules = target.decompositions(case)
    script.hooks.before = hook(
        torch_export.prepare,
        inline_scalars=target.inlines_scalars,
        decompositions=rules.function if rules else None,
        one_by_one=one_by_one,
    )
    return scripts.query(lab, script, hook(torch_export.exported, names=tensor_names(case)))


def _exported(case: Case, found: dict[str, Any]) -> Exported:
    notes = [f"traced with {found['rules']}"] if found["rules"] else []
    if found["replaced"]:
        notes.append(
            f"torch_xla cannot lower {', '.join(found['replaced'])}, so torch's decomposition stood in"
        )
    origins = [locations.origin_of(case, place) for place in found["places"]]
    return Exported(locations.filled_in(found["mlir"], origins), found["roles"], "; ".join(notes))


def _last_place(answer: Answer[Any]) -> dict[str, Any] | None:
    said = _PROGRESS.findall(answer.outcome.output)
    return json.loads(said[-1]) if said else None


def _untraced(script: Script, answer: Answer[Any], place: dict[str, Any] | None) -> Observation:
    """Whatever ends a trace, even a crash of torch_xla, is no failure of the compiler behind it."""
    seen = observe(script, replace(answer.outcome, output=_PROGRESS.sub("", answer.outcome.output)))
    seen = replace(seen, untested="the op was only traced")  # so the framework is asked whether it is valid
    failure = seen.failure
    if not (failure and place and seen.obstacle and seen.obstacle.reason.startswith(NOT_REACHED)):
        return seen
    cause = Untraced(place["op"] or "the code", locations.origin_of(script.case, place), place["statement"])
    why = failure.headline.rpartition("NoLoweringError: ")[2]
    reason = f"{NOT_REACHED}: {cause} cannot be traced: {why}"
    return replace(seen, obstacle=Obstacle(Verdict.INCONCLUSIVE, reason), untraced=cause)
