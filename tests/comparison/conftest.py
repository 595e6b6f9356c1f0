import pytest

from opspec.backends.frameworks import checks
from opspec.backends.tt import card
from opspec.experiment.experiment import Experiment
from opspec.sources.specs import files
from opspec.trial.lab import Lab


@pytest.fixture(scope="package")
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


@pytest.fixture
def as_on(monkeypatch):
    """Judges the CPU's results as those of another device, since there is none to run on."""
    known = checks.PRECISIONS | {"tt": card.PRECISION}
    return lambda device: monkeypatch.setitem(checks.PRECISIONS, "", known[device])
