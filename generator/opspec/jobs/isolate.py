"""`isolate`: from a whole model to the fewest ops that fail in the same way, at the sizes that they had."""

from opspec.core.progress import Progress, silent
from opspec.core.spec import Spec
from opspec.jobs.findings import Finding, Shelf
from opspec.jobs.minimize import Plan, reduce_spec
from opspec.jobs.run import Result
from opspec.reduce import engine
from opspec.trial.lab import Lab


def isolate(lab: Lab, spec: Spec, out: Shelf, progress: Progress = silent) -> Finding | Result:
    return reduce_spec(lab, spec, out, Plan(engine.ISOLATE, progress=progress))
