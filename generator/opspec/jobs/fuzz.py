"""`fuzz`: draws cases around each spec, groups the failures, and minimises each."""

import itertools
import re
import time
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

from opspec.core.case import Case, bind
from opspec.core.errors import SpecError, Unavailable
from opspec.core.failure import Failure, Kind
from opspec.core.judge import matches
from opspec.core.messages import mask
from opspec.core.observation import Observation
from opspec.core.progress import Budget, Progress, silent
from opspec.core.spec import REMOVE, Spec
from opspec.core.verdict import Verdict, worst
from opspec.experiment.experiment import Experiment
from opspec.jobs.cases import Neighbourhood, what_varies
from opspec.jobs.findings import Finding, Shelf
from opspec.jobs.minimize import Plan, reduce_seen
from opspec.jobs.run import Result
from opspec.reduce.numbers.space import Point
from opspec.reduce.numbers.strategy import draws
from opspec.storage.store import STORE, Store, key_of
from opspec.trial.lab import Lab

_UNIT = 8  # cases of one spec in a row: few, to be fair to all specs; enough to keep a child warm
_MAPPED = 1500  # trials of each spec that the report's map shows
_REMEMBERED = 4096  # recent cases, not to be drawn again
_GRACE = 60  # seconds that minimising a finding may take past the budget
_DRY_BATCHES = 3

Drawn = tuple[Point, Spec]


@dataclass(eq=False)
class Subject:
    """One spec in a campaign."""

    experiment: Experiment
    around: Neighbourhood
    name: str
    own: Observation
    counts: Counter[str] = field(default_factory=Counter)
    samples: list[tuple[Point, str]] = field(default_factory=list)  # with "passed", a signature or a verdict


@dataclass
class Campaign:
    out: Path
    seed: int
    subjects: list[Subject] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    refused: list[Result] = field(default_factory=list)  # specs that could not be fuzzed
    seconds: float = 0

    @property
    def counts(self) -> Counter[str]:
        return sum((subject.counts for subject in self.subjects), Counter())

    @property
    def exit_code(self) -> int:
        codes = [(1 if finding.confirmed else 3) for finding in self.findings if finding.new]
        blind = [3 for subject in self.subjects if subject.counts.keys() == {"inconclusive"}]
        return worst([*codes, *blind, *(result.exit_code for result in self.refused)])


class CampaignShelf(Protocol):
    """Where a campaign puts its results. `report/` makes it a folder."""

    path: Path

    def opened(self) -> AbstractContextManager[None]: ...

    def shelf(self, name: Path, around: Spec) -> Shelf:
        """For one finding near that spec."""

    def keep(self, campaign: Campaign) -> None: ...


class Fuzzer:
    def __init__(
        self,
        lab: Lab,
        out: CampaignShelf,
        budget: Budget,
        seed: int = 0,
        vary: Collection[str] = (),
        progress: Progress = silent,
    ) -> None:
        self._lab, self._budget, self._out, self._progress = lab, budget, out, progress
        self._vary = what_varies(vary)
        self.campaign = Campaign(out.path, seed)
        self._groups: set[str] = set()
        self._started, self._is_spent = time.monotonic(), budget.start()

    def run(
        self, specs: Sequence[Spec], report: Callable[[Finding | Result], object] = lambda _: None
    ) -> Campaign:
        campaign = self.campaign
        with (
            self._out.opened(),
            Store(campaign.out / STORE) as store,
        ):
            try:
                names = _distinct([spec.name for spec in specs])
                for begun in self._lab.map(
                    lambda n: self._begin(specs[n], names[n], store), range(len(specs))
                ):
                    if isinstance(begun, Result):
                        campaign.refused.append(begun)
                        report(begun)
                    else:
                        campaign.subjects.append(begun)
                own = [(s, [((s.around.space.start, s.experiment.spec), s.own)]) for s in campaign.subjects]
                for subject, trials in itertools.chain(own, self._lab.map(self._try, self._units(), ahead=2)):
                    for drawn, seen in trials:
                        if finding := self._note(subject, drawn, seen):
                            campaign.findings.append(finding)
                            report(finding)
                store.forget("fuzz")
            finally:
                campaign.seconds = time.monotonic() - self._started
                self._out.keep(campaign)
        return campaign

    def _begin(self, spec: Spec, name: str, store: Store) -> Subject | Result:
        self._progress(f"starting {spec.label}")
        try:
            experiment = Experiment(self._lab, spec, store, scope="fuzz")
            own = experiment.examine(experiment.spec)
            if own.obstacle and own.obstacle.verdict is not Verdict.INCONCLUSIVE:
                return Result.of(spec, own)
            return Subject(experiment, Neighbourhood(experiment, self._vary), name, own)
        except (SpecError, Unavailable) as error:
            return Result.refused(spec.label, error)

    def _units(self) -> Iterator[tuple[Subject, list[Drawn]]]:
        """The specs in turn. What is drawn depends on the seed alone, never on results or timing."""
        streams = deque((subject, self._cases(subject)) for subject in self.campaign.subjects)
        count = len(streams)
        while streams and not self._is_spent(count):
            subject, stream = streams.popleft()
            left = _UNIT if self._budget.trials is None else min(_UNIT, self._budget.trials - count)
            if unit := list(itertools.islice(stream, left)):
                count += len(unit)
                streams.append((subject, stream))
                yield subject, unit

    def _cases(self, subject: Subject) -> Iterator[Drawn]:
        seed = (self.campaign.seed << 16) + self.campaign.subjects.index(subject)  # else all draw alike
        seen, dry = dict.fromkeys([key_of(subject.experiment.spec.data)]), 0
        for batch in draws(subject.around.strategy(), seed, batch=3 * _UNIT):
            dry += 1
            for drawn in batch:
                if (key := key_of(drawn[1].data)) not in seen:
                    seen[key], dry = None, 0
                    if len(seen) > _REMEMBERED:
                        del seen[next(iter(seen))]
                    yield drawn
            if dry >= _DRY_BATCHES:
                return

    def _try(self, unit: tuple[Subject, list[Drawn]]) -> tuple[Subject, list[tuple[Drawn, Observation]]]:
        subject, cases = unit
        in_time = itertools.takewhile(lambda _: not self._is_spent(0), cases)
        return subject, [(drawn, subject.experiment.observe(drawn[1])) for drawn in in_time]

    def _note(self, subject: Subject, drawn: Drawn, seen: Observation) -> Finding | None:
        point, spec = drawn
        group = seen.finding and group_of(bind(spec), seen.finding, bind(subject.experiment.spec))
        if group and group not in self._groups and seen is not subject.own:
            seen = self._verified(subject, spec, seen)
        failure = seen.finding
        label = "failed" if failure else seen.obstacle.verdict if seen.obstacle else "passed"
        subject.counts[label] += 1
        if len(subject.samples) < _MAPPED:
            subject.samples.append((point, failure.signature if failure else label))
        counts = self.campaign.counts
        self._progress(
            f"{counts.total()} cases, {counts['failed']} failed, {len(self.campaign.findings)} findings"
        )
        if not failure or not group or group in self._groups:
            return None
        self._groups.add(group)
        return self._minimize(subject, spec, seen)

    def _verified(self, subject: Subject, spec: Spec, seen: Observation) -> Observation:
        experiment = subject.experiment
        if seen.failure and seen.failure.kind is Kind.TIMEOUT:
            return experiment.examine(spec, control=False)
        return experiment.with_validity(spec, seen)

    def _minimize(self, subject: Subject, spec: Spec, seen: Observation) -> Finding | None:
        failure, expect, own = seen.finding, bind(spec).expect, subject.own.finding
        assert failure
        # A spec that names no failure stands for the one that its own case shows.
        named = "expect" in spec.data or (own and own.identity == failure.identity)
        # Wrong values in another dtype or mode are not the ones that the spec knows of.
        case, own_case = bind(spec), bind(subject.experiment.spec)
        alike = failure.has_message or _setting(case) == _setting(own_case)
        new = not (named and alike and matches(expect, failure))
        if new:
            spec = spec.edit({("expect",): REMOVE, ("source",): REMOVE})
            spec = spec.edit({("description",): f"Found by fuzzing around {subject.name}."})
        words = "-".join(re.findall(r"[a-z0-9]{2,}", failure.signature.lower())[:5])[:48]
        shelf = self._out.shelf(
            Path(subject.name, f"{words}-{group_of(case, failure, own_case)[:6]}"), subject.experiment.spec
        )
        left = (
            self._budget.seconds
            and max(self._budget.seconds - (time.monotonic() - self._started), 0) + _GRACE
        )
        plan = Plan(budget=Budget(seconds=left), progress=self._progress, workers=1)
        found = reduce_seen(subject.experiment.sibling(), spec, seen, shelf, plan)
        return replace(found, new=new) if isinstance(found, Finding) else None


def group_of(case: Case, failure: Failure, around: Case) -> str:
    """Failures of one group are taken for one bug, and only the first of them is minimised."""
    op = mask(f"{case.constructor} {case.call}"), case.mlir
    compiler = case.framework, case.target, case.command, case.mode
    # A message says which bug it is. A symptom such as wrong values does not, so its setting has to.
    given = around.options, around.torch_options, around.env, around.mesh, mask(around.reference or "")
    return key_of(op, compiler, failure.identity, None if failure.has_message else (_setting(case), given))


def _setting(case: Case) -> tuple[object, ...]:
    """What chooses the compiler's kernels, besides the op and its shapes."""
    dtypes = [case.dtype, *(item.dtype for item in case.inputs)]
    return case.mode, dtypes, case.grad, case.train, case.device, case.board


def _distinct(names: list[str]) -> list[str]:
    return [
        f"{name}.{names[:n].count(name) + 1}" if name in names[:n] else name for n, name in enumerate(names)
    ]
