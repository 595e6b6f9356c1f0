"""Inductor's debug trace, and the part of torch.compile that PyTorch's own bisector blames."""

from dataclasses import replace

from opspec.backends import scripts
from opspec.backends.inquiry import Diagnosis, Inquiry
from opspec.core.case import bind
from opspec.core.hooks import hook
from opspec.core.observation import Observation
from opspec.inside import inductor_bisector
from opspec.trial.observe import observe
from opspec.trial.remote import Remote

# It tries 5 backends and 7 subsystems, and then halves. On a failure that comes and goes it may never end.
_MOST_TRIALS = 50


def explain(inquiry: Inquiry) -> Diagnosis:
    inquiry.refuse_passes()
    trace = {"trace.enabled": True, "trace.debug_dir": str(inquiry.folder), "fx_graph_cache": False}
    inquiry.check("Writing Inductor's trace", inquiry.with_options(trace))
    if not inquiry.seen.finding:
        return Diagnosis()
    with inquiry.lab.temporary_folder() as state:
        return _bisect(inquiry, state)


def _bisect(inquiry: Inquiry, state: str) -> Diagnosis:
    lab, script = inquiry.lab, scripts.repro(bind(inquiry.spec))
    script = replace(script, hooks=replace(script.hooks, before=hook(inductor_bisector.obey, folder=state)))
    bisector = Remote(lab.machine, lab.host(script), ("torch",))
    passed = None
    for count in range(_MOST_TRIALS):
        answer = bisector.call(inductor_bisector.step, folder=state, passed=passed)
        if not (step := answer.value):
            inquiry.errors.append(f"PyTorch's bisector failed: {answer.last_words}")
            return Diagnosis()
        if step["done"]:
            if not step["backend"]:
                inquiry.errors.append("Under PyTorch's bisector, the failure did not show.")
            return Diagnosis(
                backend=step["backend"], subsystem=step["subsystem"], lowering=step["application"]
            )
        inquiry.progress(f"PyTorch's bisector, trial {count + 1}")
        # Each in a new process, because the bisector counts what a process has compiled.
        outcome = lab.trial(script, state, script.case.timeout, fresh=True, local=True)
        passed = _passed(inquiry, observe(script, outcome), tests_subsystem=bool(step["subsystem"]))
    inquiry.errors.append(f"PyTorch's bisector came to no end in {_MOST_TRIALS} trials.")
    return Diagnosis()


def _passed(inquiry: Inquiry, seen: Observation, tests_subsystem: bool) -> bool:
    """Another failure blames nothing: not the backend that gave it, nor the subsystem that was turned off."""
    return seen.clean if tests_subsystem else not inquiry.fails_alike(seen)
