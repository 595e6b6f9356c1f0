import pytest

from opspec.backends.frameworks import checks
from opspec.backends.tt import card


@pytest.fixture
def as_on(monkeypatch):
    """Judges the CPU's results as those of another device, since there is none to run on."""
    known = checks.PRECISIONS | {"tt": card.PRECISION}
    return lambda device: monkeypatch.setitem(checks.PRECISIONS, "", known[device])
