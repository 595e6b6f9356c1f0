"""The Python API: the commands' jobs, on workers that stay warm between calls.

`set` is the commands' `--set`: {"target": "tt", "inputs.x": [8, 16]}, or ["target=tt"].
"""

import os
import threading
import weakref
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from opspec.backends import environments, scripts
from opspec.core.case import bind
from opspec.core.errors import OpspecError, SpecError
from opspec.core.progress import Budget
from opspec.core.sizes import parse_size
from opspec.core.spec import Spec
from opspec.experiment.experiment import Experiment
from opspec.jobs import bisect as _bisect
from opspec.jobs import capture_folder
from opspec.jobs import doctor as _doctor
from opspec.jobs import explain as _explain
from opspec.jobs import run as _run
from opspec.jobs.bisection import Bisection
from opspec.jobs.draft import draft_from
from opspec.jobs.findings import Finding
from opspec.jobs.from_command import UsersRun
from opspec.jobs.generate import Generator
from opspec.jobs.generated import Generated
from opspec.jobs.minimize import Plan, reduce_spec
from opspec.jobs.run import Result
from opspec.jobs.sweep import Sweeper, label_of
from opspec.jobs.sweep_rows import Sweep
from opspec.report.releases import ReleasesReport
from opspec.report.result_folder import DEFAULT_OUT, ResultFolder
from opspec.report.sweep_folder import SweepFolder
from opspec.sources.capture.command import Command
from opspec.sources.logs.spec import Draft
from opspec.sources.specs import files, overrides
from opspec.sources.specs.load import Loaded, load_all, load_file, only_spec, overridden, warnings_of
from opspec.sources.specs.overrides import Assignments
from opspec.trial.lab import Lab, Settings, default_jobs

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

    from opspec.jobs.campaign import Campaign

StrPath = str | os.PathLike[str]
Words = list[StrPath] | tuple[StrPath, ...]  # a command, as ["python", "model.py"]
# For each interpreter and count of workers: where its lab started, and the lab.
_labs: dict[tuple[str | None, int], tuple[object, Lab]] = {}
_lock = threading.Lock()


def load(path: StrPath, *, set: Assignments = ()) -> Spec:
    """Raises SpecError, with file:line:column."""
    return only_spec(load_file(Path(path), overrides=overrides.parse(set)))


def parse(text: str, *, set: Assignments = ()) -> Spec:
    """A spec from YAML text. Files that it names are relative to the working directory."""
    specs = [overrides.apply(spec, overrides.parse(set)) for spec in files.parse(text)]
    return only_spec(Loaded(specs[0].path, Path(), specs, [w for spec in specs for w in warnings_of(spec)]))


def validate(*paths: StrPath, set: Assignments = ()) -> list[str]:
    """What is wrong with each file; empty if all are valid."""
    return [loaded.error for loaded in load_all(map(Path, paths), overrides.parse(set)) if loaded.error]


def script(spec: Spec | StrPath, *, set: Assignments = ()) -> str:
    """The text of repro.py. Nothing runs, unless the op is MLIR, which jaxlib has to read."""
    spec, lab = _spec(spec, set), _lab(None)
    return scripts.handed_over(lab, bind(Experiment(lab, spec).spec if spec.get("op", "mlir") else spec)).text


def run(spec: Spec | StrPath, *, set: Assignments = (), python: StrPath | None = None) -> Result:
    return _run.run(_lab(python), _spec(spec, set))


def generate(
    *paths: StrPath,
    out: StrPath = "generated",
    check: bool = False,
    stage: str | None = None,
    force: bool = False,
    set: Assignments = (),
    python: StrPath | None = None,
) -> list[Generated]:
    generator = Generator(_lab(python), Path(out), check, stage, force=force, overrides=overrides.parse(set))
    return list(generator.run([Path(path) for path in paths]))


def minimize(
    spec: Spec | StrPath | Words,
    out: StrPath,
    *,
    budget: str | int | None = None,
    rule: bool = False,
    jobs: int | None = None,
    force: bool = False,
    set: Assignments = (),
    python: StrPath | None = None,
) -> Finding | Result:
    """A Result, with the verdict of the spec's own case, if there is no such failure."""
    plan = Plan(budget=None if budget is None else Budget.parse(budget), rule=rule, workers=jobs)
    return _reduce("minimize", spec, Path(out), plan, force, set, python)


def isolate(
    spec: Spec | StrPath | Words,
    out: StrPath,
    *,
    jobs: int | None = None,
    force: bool = False,
    set: Assignments = (),
    python: StrPath | None = None,
) -> Finding | Result:
    return _reduce("isolate", spec, Path(out), Plan.to_isolate(workers=jobs), force, set, python)


def capture(
    command: Words, out: StrPath, *, values: str = "needed", force: bool = False, set: Assignments = ()
) -> capture_folder.CaptureResult:
    run = _users_run(command, set, None)
    return capture_folder.capture(run.command, Path(out), capture_folder.Values(values), run.overrides, force)


def sweep(
    *sources: Spec | StrPath | Words,
    out: StrPath,
    ops_only: bool = False,
    jobs: int | None = None,
    force: bool = False,
    set: Assignments = (),
    python: StrPath | None = None,
) -> Sweep:
    """Of specs, MLIR files and folders of them; or of one command."""

    def sweeper(lab: Lab, label: str) -> Sweeper:
        return Sweeper(lab, SweepFolder(Path(out), label, force), not ops_only)

    jobs = jobs or default_jobs()
    specs = [_spec(source, set) for source in sources if isinstance(source, Spec)]
    paths = [Path(source) for source in sources if isinstance(source, str | os.PathLike)]
    match sources:
        case [[*words]]:
            run = _users_run(words, set, python, jobs)
            return run.sweep(lambda lab: sweeper(lab, run.label))
    if not sources or len(specs) + len(paths) < len(sources):
        raise OpspecError("give specs and paths, or one command as a list of words")
    label = label_of([*paths, *(spec.path for spec in specs)])
    return sweeper(_lab(python, jobs), label).of_paths(paths, overrides.parse(set), specs)


def explain(
    spec: Spec | StrPath,
    out: StrPath,
    *,
    force: bool = False,
    set: Assignments = (),
    python: StrPath | None = None,
) -> _explain.Explanation:
    return _explain.explain(_lab(python), _spec(spec, set), Path(out), force=force)


def fuzz(
    specs: Iterable[Spec | StrPath] = (),
    out: StrPath = DEFAULT_OUT / "fuzz",
    *,
    catalog: str | None = None,
    ops: Sequence[str] = (),
    chain: int = 1,
    known: StrPath | None = None,
    budget: str | int = "10m",
    seed: int = 0,
    vary: Collection[str] = (),
    jobs: int = 1,
    force: bool = False,
    set: Assignments = (),
    python: StrPath | None = None,
) -> "Campaign":
    """Around these specs, or on the catalogue of "torch" or "jax". `known` holds failures not to report."""
    from opspec.jobs.fuzz import Fuzzer
    from opspec.jobs.triage import read_known
    from opspec.report.campaign_folder import CampaignFolder
    from opspec.sources.catalog.ops import Catalog

    given = [specs] if isinstance(specs, Spec | str | os.PathLike) else list(specs)
    if bool(given) == bool(catalog) or (given and (ops or chain != 1)):
        raise OpspecError("give either specs, or a catalog with its ops and chain")
    lab, corpus = _lab(python, jobs), read_known([Path(known)] if known else [])
    fuzzer = Fuzzer(lab, CampaignFolder(Path(out), force), Budget.parse(budget), seed, vary, known=corpus)
    if catalog:
        patterns = [ops] if isinstance(ops, str) else ops
        return fuzzer.run_catalog(Catalog(lab, catalog, overrides.parse(set)), patterns, chain)
    return fuzzer.run([_spec(spec, set) for spec in given])


def draft(log: StrPath, *, python: StrPath | None = None) -> Draft | None:
    """None if the log holds no failure."""
    return draft_from(Path(log), _lab(python))


def bisect(
    spec: Spec | StrPath,
    out: StrPath | None = None,
    *,
    package: str | None = None,
    oldest: str | None = None,
    newest: str | None = None,
    force: bool = False,
    set: Assignments = (),
    python: StrPath | None = None,
) -> Bisection:
    """`oldest` and `newest` are --from and --to."""
    spec = _spec(spec, set)
    report = ReleasesReport(spec, None if out is None else Path(out), force, is_changed=bool(set))
    return report.keep(_bisect.bisect(_lab(python), spec, _bisect.Wanted(package, oldest, newest)))


def clean() -> int:
    """Frees the environments and downloads of `bisect`. Gives the bytes."""
    return environments.free()[1]


def doctor(*, python: StrPath | None = None) -> list[_doctor.Check]:
    return list(_doctor.doctor(_lab(python)))


def cases(
    spec: Spec | StrPath,
    *,
    vary: Collection[str] = (),
    empty: bool = False,
    set: Assignments = (),
    python: StrPath | None = None,
) -> "SearchStrategy[Spec]":
    """A Hypothesis strategy of valid specs around this one. `empty` allows dimensions of 0."""
    from opspec.jobs.cases import Neighbourhood

    experiment = Experiment(_lab(python), _spec(spec, set))
    if obstacle := experiment.warm_up():
        raise SpecError(f"{experiment.spec.label}: {obstacle}")
    return Neighbourhood(experiment, vary, empty).strategy().map(lambda drawn: experiment.finished(drawn[1]))


def _reduce(
    job: str,
    source: Spec | StrPath | Words,
    out: Path,
    plan: Plan,
    force: bool,
    set: Assignments,
    python: StrPath | None,
) -> Finding | Result:
    if isinstance(source, list | tuple):
        run = _users_run(source, set, python)
        return run.reduce(ResultFolder(out, force, job, run.label), plan)
    return reduce_spec(_lab(python), _spec(source, set), ResultFolder(out, force, job), plan)


def _users_run(words: Words, set: Assignments, python: StrPath | None, jobs: int = 1) -> UsersRun:
    changes, chosen = overrides.parse(set), python or os.environ.get("OPSPEC_PYTHON")
    command = Command([os.fspath(word) for word in words], echo=False).patient_as(changes)
    return UsersRun(command, changes, lambda own: _lab(chosen or own, jobs))


def _spec(spec: Spec | StrPath, set: Assignments = ()) -> Spec:
    return overridden(spec, overrides.parse(set)) if isinstance(spec, Spec) else load(spec, set=set)


def _lab(python: StrPath | None, jobs: int = 1) -> Lab:
    """Workers keep the folder and the environment that they started in, so a change needs new ones."""
    python = os.fspath(python) if python else os.environ.get("OPSPEC_PYTHON")
    place = os.getcwd(), {name: value for name, value in os.environ.items() if name != "PYTEST_CURRENT_TEST"}
    with _lock:
        if (key := (python, jobs)) not in _labs or _labs[key][0] != place:
            size = os.environ.get("OPSPEC_MEMORY")
            lab = Lab(
                Settings(python, parse_size(size) if size else None, jobs, os.environ.get("OPSPEC_RESET"))
            )
            # The lab that this one replaces may still serve another thread or a strategy, so its workers
            # end when the last of those lets go of it, or else at exit.
            weakref.finalize(lab, lab.machine.close)
            _labs[key] = place, lab
        return _labs[key][1]
