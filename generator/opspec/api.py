"""The Python API: the commands' jobs, on workers that stay warm between calls."""

import atexit
import os
import threading
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from opspec.backends import scripts
from opspec.core.case import bind
from opspec.core.errors import SpecError
from opspec.core.progress import Budget
from opspec.core.spec import Spec
from opspec.experiment.experiment import Experiment
from opspec.jobs import doctor as _doctor
from opspec.jobs import explain as _explain
from opspec.jobs import isolate as _isolate
from opspec.jobs import minimize as _minimize
from opspec.jobs import run as _run
from opspec.jobs.draft import draft_from
from opspec.jobs.findings import Finding
from opspec.jobs.generate import Generator
from opspec.jobs.generated import Generated
from opspec.jobs.run import Result
from opspec.report.result_folder import ResultFolder
from opspec.sources.logs.spec import Draft
from opspec.sources.specs import files
from opspec.sources.specs.load import Loaded, load_all, load_file, only_spec, warnings_of
from opspec.trial.lab import Lab, Settings

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

    from opspec.jobs.fuzz import Campaign

StrPath = str | os.PathLike[str]
_labs: dict[tuple[Any, ...], Lab] = {}
_lock = threading.Lock()


def load(path: StrPath) -> Spec:
    """Raises SpecError, with file:line:column."""
    return only_spec(load_file(Path(path)))


def parse(text: str) -> Spec:
    """A spec from YAML text. Files that it names are relative to the working directory."""
    specs = files.parse(text)
    return only_spec(Loaded(specs[0].path, Path(), specs, [w for spec in specs for w in warnings_of(spec)]))


def validate(*paths: StrPath) -> list[str]:
    """What is wrong with each file; empty if all are valid."""
    return [loaded.error for loaded in load_all(map(Path, paths)) if loaded.error]


def script(spec: Spec | StrPath) -> str:
    """The text of repro.py. Nothing runs, unless the op is MLIR, which jaxlib has to read."""
    spec = _spec(spec)
    return scripts.repro(bind(Experiment(_lab(None), spec).spec if spec.get("op", "mlir") else spec)).text


def run(spec: Spec | StrPath, *, python: StrPath | None = None) -> Result:
    return _run.run(_lab(python), _spec(spec))


def generate(
    *paths: StrPath,
    out: StrPath = "generated",
    check: bool = False,
    stage: str | None = None,
    python: StrPath | None = None,
) -> list[Generated]:
    return list(Generator(_lab(python), Path(out), check, stage).run([Path(path) for path in paths]))


def minimize(
    spec: Spec | StrPath,
    out: StrPath,
    *,
    budget: str | int | None = None,
    rule: bool = False,
    python: StrPath | None = None,
) -> Finding | Result:
    """A Result, with the verdict of the spec's own case, if there is no such failure."""
    limit = None if budget is None else Budget.parse(budget)
    return _minimize.minimize(_lab(python), _spec(spec), ResultFolder(Path(out)), limit, rule=rule)


def isolate(spec: Spec | StrPath, out: StrPath, *, python: StrPath | None = None) -> Finding | Result:
    return _isolate.isolate(_lab(python), _spec(spec), ResultFolder(Path(out)))


def explain(spec: Spec | StrPath, out: StrPath, *, python: StrPath | None = None) -> _explain.Explanation:
    return _explain.explain(_lab(python), _spec(spec), Path(out))


def fuzz(
    specs: Iterable[Spec | StrPath],
    out: StrPath,
    *,
    budget: str | int = "10m",
    seed: int = 0,
    vary: Collection[str] = (),
    python: StrPath | None = None,
) -> "Campaign":
    from opspec.jobs.fuzz import Fuzzer
    from opspec.report.campaign_folder import CampaignFolder

    specs = [specs] if isinstance(specs, str | os.PathLike) else specs
    return Fuzzer(_lab(python), CampaignFolder(Path(out)), Budget.parse(budget), seed, vary).run(
        [_spec(spec) for spec in specs]
    )


def draft(log: StrPath) -> Draft | None:
    """None if the log holds no failure."""
    return draft_from(Path(log))


def doctor(*, python: StrPath | None = None) -> list[_doctor.Check]:
    return list(_doctor.doctor(_lab(python)))


def cases(
    spec: Spec | StrPath, *, vary: Collection[str] = (), empty: bool = False, python: StrPath | None = None
) -> "SearchStrategy[Spec]":
    """A Hypothesis strategy of valid specs around this one. `empty` allows dimensions of 0."""
    from opspec.jobs.cases import Neighbourhood

    experiment = Experiment(_lab(python, lasting=True), _spec(spec))
    if obstacle := experiment.warm_up():
        raise SpecError(f"{experiment.spec.label}: {obstacle}")
    return Neighbourhood(experiment, vary, empty).strategy().map(lambda drawn: experiment.finished(drawn[1]))


def _spec(spec: Spec | StrPath) -> Spec:
    return spec if isinstance(spec, Spec) else load(spec)


def _lab(python: StrPath | None, lasting: bool = False) -> Lab:
    """Workers keep the folder and the environment that they started in, so a change needs new ones."""
    python = os.fspath(python) if python else os.environ.get("OPSPEC_PYTHON")
    env = {name: value for name, value in os.environ.items() if name != "PYTEST_CURRENT_TEST"}
    key = (python, lasting or (os.getcwd(), frozenset(env.items())))
    with _lock:
        if key not in _labs:
            for old in [old for old in _labs if old[0] == python and old[1] is not True and not lasting]:
                _labs.pop(old).close()
            _labs[key] = Lab(Settings(python, reset=os.environ.get("OPSPEC_RESET")))
        return _labs[key]


@atexit.register
def _close() -> None:
    while _labs:
        _labs.popitem()[1].close()
