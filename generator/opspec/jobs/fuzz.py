"""`fuzz`: runs the cases of a campaign, and beside them reduces each distinct failure."""

import contextlib
import sys
import time
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from opspec.core.errors import OpspecError
from opspec.core.observation import Observation
from opspec.core.progress import Budget, Progress, silent
from opspec.core.spec import Spec
from opspec.experiment.experiment import Experiment
from opspec.jobs.campaign import FELL_BACK, Campaign, CampaignFinding, CampaignShelf, Drawn
from opspec.jobs.catalog_rounds import CatalogRounds
from opspec.jobs.changes import KINDS, what_varies
from opspec.jobs.minimize import Plan
from opspec.jobs.run import Result
from opspec.jobs.spec_rounds import SpecRounds
from opspec.jobs.triage import Group, Triage
from opspec.jobs.try_case import label_of, try_case
from opspec.sources.catalog.ops import Catalog
from opspec.storage.store import STORE, Store
from opspec.trial.lab import Lab

_MAPPED = 1500  # trials of each spec that the report's map shows
_GRACE = 60  # seconds that reducing may take past the budget
_SHARE_OF_ONE = 0.1  # of the budget, that one reduction may take if that is more than the grace

Report = Callable[[CampaignFinding | Result], object]
Trials = list[tuple[Drawn, Observation]]


class Fuzzer:
    def __init__(
        self,
        lab: Lab,
        out: CampaignShelf,
        budget: Budget,
        seed: int = 0,
        vary: Collection[str] = (),
        progress: Progress = silent,
        known: Sequence[Spec] = (),
    ) -> None:
        self._lab, self._budget, self._out, self._progress = lab, budget, out, progress
        self._vary = what_varies(vary) if vary else None
        self.campaign = Campaign(out.path, seed)
        self._triage = Triage(self.campaign, out, known)
        self._started, self._is_spent = time.monotonic(), budget.start()
        self._held: list[Group] = []  # not yet given to a worker
        self._reducing: list[Future[CampaignFinding | None]] = []

    def run(self, specs: Sequence[Spec], report: Report = lambda _: None) -> Campaign:
        with self._opened() as store:
            rounds = SpecRounds(self._lab, store, self.campaign, self._vary or ())
            for begun in rounds.begin(specs, self._progress):
                if isinstance(begun, Result):
                    self.campaign.refused.append(begun)
                    report(begun)
                elif own := begun.subjects[0].own:
                    self._note(begun, own)
            self._run(rounds, report)
        return self.campaign

    def run_catalog(
        self, catalog: Catalog, patterns: Sequence[str] = (), chain: int = 1, report: Report = lambda _: None
    ) -> Campaign:
        if chain < 1:
            raise OpspecError(f"a chain has at least one op, not {chain}")
        self.campaign.catalog = catalog.base.data["framework"]
        self._progress("reading the catalogue")
        Experiment(self._lab, catalog.base).warm_up_target()
        ops = catalog.ops(patterns)
        with self._opened() as store:
            experiment = Experiment(self._lab, catalog.base, store, scope="fuzz")
            if (control := experiment.examine(catalog.base)).obstacle:
                self.campaign.refused.append(Result.of(catalog.base, control))
                report(self.campaign.refused[0])
            else:
                vary = KINDS.keys() - {"options"} if self._vary is None else self._vary
                is_timed = self._budget.seconds is not None
                rounds = CatalogRounds(experiment, catalog, ops, self.campaign, vary, chain, is_timed)
                try:
                    self._run(rounds, report)
                finally:
                    catalog.read_ahead(())
        return self.campaign

    @contextlib.contextmanager
    def _opened(self) -> Iterator[Store]:
        with self._out.opened(), Store(self.campaign.out / STORE) as store:
            try:
                yield store
                store.forget("fuzz")
            finally:
                self.campaign.seconds = time.monotonic() - self._started
                self._out.keep(self.campaign)

    def _run(self, rounds: SpecRounds | CatalogRounds, report: Report) -> None:
        """Cases and reductions share the workers. Results are taken in the order of drawing."""
        pool = ThreadPoolExecutor(self._lab.jobs)
        running: deque[Future[Trials]] = deque()
        count, lag = self.campaign.counts.total(), rounds.lag or 2 * self._lab.jobs
        try:
            while True:
                left = (self._budget.trials or sys.maxsize) - count
                unit = [] if self._is_spent(count) else rounds.draw(left)
                if not unit and not running:
                    break
                count += len(unit)
                running += [pool.submit(self._try, unit)] if unit else []
                if len(running) >= lag or not unit:
                    for drawn, seen in running.popleft().result():
                        rounds.learn(drawn, seen, self._note(drawn, seen))
                # Reductions wait until every op has had a case, but for no more than half of the time.
                if rounds.has_reached_all or self._elapsed > (self._budget.seconds or sys.maxsize) / 2:
                    self._start_reductions(pool)
                self._collect([each for each in self._reducing if each.done()], report)
            self._start_reductions(pool)
            self._collect(list(self._reducing), report)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    @property
    def _elapsed(self) -> float:
        return time.monotonic() - self._started

    def _start_reductions(self, pool: ThreadPoolExecutor) -> None:
        self._reducing += [pool.submit(self._triage.settle, group, self._plan) for group in self._held]
        self._held.clear()

    def _collect(self, reductions: list[Future[CampaignFinding | None]], report: Report) -> None:
        for reduction in reductions:
            if finding := reduction.result():
                report(finding)
            self._reducing.remove(reduction)
            self._tell()

    def _plan(self) -> Plan:
        if not (total := self._budget.seconds):
            return Plan(workers=1)
        seconds = min(total + _GRACE - self._elapsed, max(total * _SHARE_OF_ONE, _GRACE))
        return Plan(budget=Budget(seconds=max(seconds, 0)), workers=1)

    def _try(self, unit: list[Drawn]) -> Trials:
        return [try_case(drawn) for drawn in unit if not self._is_spent(0)]

    def _note(self, drawn: Drawn, seen: Observation) -> bool:
        """Whether it failed as no earlier case has."""
        failure, reason = seen.finding, seen.obstacle.reason if seen.obstacle else ""
        label = label_of(seen)
        self.campaign.counts[label] += 1
        for subject in drawn.subjects:
            # A chain that does not pass says little of any one op. Its finding will name those at fault.
            is_named = label == FELL_BACK and any(f"::{word}" in reason for word in subject.name.split("."))
            is_its_own = not drawn.is_chain or label == "passed" or is_named
            subject.counts[label if is_its_own else "inconclusive"] += 1
            subject.note = subject.note or reason * is_its_own
            if subject.space and len(subject.samples) < _MAPPED:
                subject.samples.append((drawn.point, failure.signature if failure else label))
        group, is_news = self._triage.note(drawn, seen) if failure else (None, False)
        self._held += [group] if group else []
        self._tell()
        return is_news

    def _tell(self) -> None:
        counts, waiting = self.campaign.counts, len(self._held) + len(self._reducing)
        found = f"{len(self.campaign.findings)} findings, {waiting} to reduce"
        self._progress(f"{counts.total()} cases, {counts['failed']} failed, {found}")
