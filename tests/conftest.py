import os

import pytest
from hypothesis import HealthCheck, settings

from opspec.experiment.experiment import Experiment
from opspec.sources.specs import files
from opspec.trial.lab import Lab

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI every toolchain is installed, so a skipped test has lost something that it needs."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"skipped in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def trial():
    """One trial of the spec with these keys, in a warm worker."""
    with Lab() as lab:
        experiment = None

        def run(op, inputs, framework="torch", target="eager", **keys):
            nonlocal experiment
            entries = {
                name: entry if isinstance(entry, dict) else {"shape": entry} for name, entry in inputs.items()
            }
            op = op if isinstance(op, dict) else {"call": op}
            data = {"framework": framework, "op": op, "inputs": entries, "target": target, **keys}
            (spec,) = files.parse(files.dump(data))
            experiment = experiment or Experiment(lab, spec)
            seen = experiment.observe(spec)
            assert not seen.obstacle or "own check" not in seen.obstacle.reason, seen.log
            return seen

        yield run
