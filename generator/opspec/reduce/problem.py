"""The reduction problem: the best case so far, and the one judge of what may take its place."""

import math
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path

from opspec.backends import scripts
from opspec.backends.registry import target_of
from opspec.core.background import in_background
from opspec.core.case import bind
from opspec.core.failure import Failure, Kind, expectation
from opspec.core.judge import matches
from opspec.core.observation import Observation, Obstacle
from opspec.core.progress import Budget, Progress, silent
from opspec.core.spec import REMOVE, Spec
from opspec.core.stage import Stage
from opspec.core.verdict import Verdict
from opspec.experiment.experiment import Experiment
from opspec.experiment.validity import UNMEASURED, Measure
from opspec.reduce.numbers.history import Answer, OutOfBudget, Repeats, Reply, attempts_for
from opspec.reduce.size import Size, size_of
from opspec.reduce.spaces import NumberSearch, shapes_of

_PATIENCE = 20  # a case this many times slower than the failure is a hang, not worth waiting for
_SLOW_TRIAL = 0.25  # seconds; below that, a second worker costs more to start than it saves
_FIRST_TRIAL = 0.4  # the share of its time that later trials take, since it also warms the compiler up
_NUMBER = re.compile(r"(?<![\w.:])\d{1,18}(?![\w.]\w)")
_MOST_NUMBERS = 40  # of an error's text, as hints for the search


class Problem:
    """Passes call `consider`. One that is smaller and fails in the same way becomes `best`."""

    def __init__(
        self,
        experiment: Experiment,
        spec: Spec,
        scratch: Path,
        budget: Budget | None = None,
        progress: Progress = silent,
    ) -> None:
        self.experiment, self.original, self.progress = experiment, spec, progress
        self.scratch = scratch  # for the values of inputs, while the reduction runs
        self.best = spec
        self.first: Observation | None = None  # the first reproduction, which all others must equal
        self.adopted: list[tuple[Spec, Observation]] = []  # every best case so far, the latest last
        self.notes: list[str] = []  # for the report
        self.numbers: NumberSearch | None = None  # the latest search for numbers
        self.explore = 0  # more trials for that search to spend below its result
        self.workers = 1  # trials that may run at once
        self.saw_pass = False
        self.other: Failure | None = None  # the first failure that was not the wanted one
        self.fails_on_some_draws = False  # of its random values, and passes on others
        self.limits: list[Callable[[int], bool]] = [(budget or Budget()).start()]
        self._expect = bind(spec.with_open_sizes(1, rank=4)).expect
        self._replies: dict[str, Counter[Reply]] = defaultdict(Counter)  # by script
        self._keys: dict[int, tuple[Spec, str]] = {}  # the spec is held, so that its id stays its own
        self._early: dict[str, Future[Observation]] = {}
        self._seconds: list[float] = []
        self._failures: dict[str, Observation] = {}
        self.repeats = Repeats()

    @property
    def failure(self) -> Failure:
        assert self.first and self.first.failure
        return self.first.failure

    @property
    def trials(self) -> int:
        return self.experiment.trials + self._running_early

    def size(self, spec: Spec) -> Size:
        return size_of(bind(spec), self.experiment.parameters(spec))

    def consider(self, spec: Spec | None) -> bool:
        """Whether it is the best case now."""
        if not spec or not self.is_valid(spec) or self.size(spec) >= self.size(self.best):
            return False
        return self.fails(spec) and self.adopt_if_smaller(spec)

    def adopt_if_smaller(self, spec: Spec) -> bool:
        """For a spec that has failed."""
        if smaller := not self.adopted or self.size(spec) < self.size(self.best):
            self.adopt(spec)
        return smaller

    def adopt(self, spec: Spec) -> None:
        self.best = spec
        self.adopted.append((spec, self._failures[self._key(spec)]))

    def is_valid(self, spec: Spec) -> bool:
        """Whether the target and the framework take it. Asking them is no trial."""
        case = bind(spec)
        if any(not problem.is_warning for problem in target_of(case).problems(case)):
            return False
        found = self.experiment.measure(spec)
        if not isinstance(found, Measure):
            # A failure may need a case that the reference rejects. Then only trials can tell.
            return found.verdict is not Verdict.INVALID or not isinstance(self._measure_best(), Measure)
        # jax takes a window larger than its input and returns nothing, which is not the op any more.
        emptied = all(item.size for item in case.inputs) and not all(map(math.prod, found.outputs))
        return not emptied or self._best_gives_nothing()

    def _measure_best(self) -> Measure | Obstacle:
        return self.experiment.measure(self.best) if self.adopted else UNMEASURED

    def _best_gives_nothing(self) -> bool:
        found = self._measure_best()
        return not (isinstance(found, Measure) and all(map(math.prod, found.outputs)))

    def fails(self, spec: Spec | None) -> bool:
        return self.ask(spec) is Reply.FAILS

    def ask(self, spec: Spec | None) -> Reply:
        """Runs as few trials as it takes to tell: none for a known script, more if the failure is flaky."""
        if not spec:
            return Reply.INVALID
        replies = self._replies[self._key(spec)]
        while replies.total() == replies[Reply.PASSES] < self.attempts:
            self.trial(spec)
        return next(
            reply for reply in (Reply.FAILS, Reply.OTHER, Reply.INVALID, Reply.PASSES) if replies[reply]
        )

    def failed_otherwise(self, spec: Spec | None) -> bool:
        """In a trial that has run already."""
        return bool(spec and self._replies[self._key(spec)][Reply.OTHER])

    def trial(self, spec: Spec) -> Answer:
        """Runs one, whatever is known. Raises OutOfBudget."""
        if any(is_spent(self.trials) for is_spent in self.limits):
            raise OutOfBudget
        best = f"; the smallest failing so far is {shapes_of(self.best)}" if self.adopted else ""
        self.progress(f"trial {self.trials + 1}: {shapes_of(spec)}{best}")
        early = self._early.pop(self._key(spec), None)
        return self.record(spec, early.result() if early else self._observe(spec))

    def try_and_adopt(self, spec: Spec | None) -> Answer:
        answer = self.trial(spec) if spec else Answer(Reply.INVALID)
        if spec and answer.reply is Reply.FAILS:
            self.adopt_if_smaller(spec)
        return answer

    def _observe(self, spec: Spec) -> Observation:
        if self.experiment.needs_new_processes:
            return self.experiment.observe(spec, plain=True)
        timeout = until = None
        if self.first and self.failure.kind is not Kind.TIMEOUT:
            timeout = min(bind(spec).timeout, _PATIENCE * (self.first.seconds + 1))
            until = Stage.COMPILE if self.failure.stage is Stage.COMPILE else None
        return self.experiment.observe(spec, timeout=timeout, until=until)

    @property
    def spare_workers(self) -> int:
        """How many trials are worth starting before it is known that they are needed."""
        first, *later = self._seconds or [0]
        is_slow = statistics.fmean(later or [first * _FIRST_TRIAL]) > _SLOW_TRIAL
        return self.workers - 1 if is_slow and self.experiment.runs_side_by_side else 0

    def start_early(self, spec: Spec) -> None:
        """If a worker is idle. Nothing is learnt from the trial until `trial` is called for it."""
        if not self._replies.get(key := self._key(spec)) and self._running_early < self.workers - 1:
            self._early[key] = self._early.get(key) or in_background(lambda: self._observe(spec))

    @property
    def _running_early(self) -> int:
        return sum(not trial.done() for trial in list(self._early.values()))

    def record(self, spec: Spec, seen: Observation) -> Answer:
        reply, key = self._reply(seen), self._key(spec)
        if key in self._failures:
            self.repeats.add(reply)
        self._replies[key][reply] += 1
        self._seconds.append(seen.seconds)
        self.saw_pass |= seen.clean
        if reply is not Reply.FAILS:
            self.other = self.other or seen.finding
            return Answer(reply)
        self.first, self._failures[key] = self.first or seen, seen
        return self.answer_of(spec)

    def answer_of(self, failed: Spec) -> Answer:
        failure = self._failures[self._key(failed)].failure
        numbers = _NUMBER.findall(failure.text) if failure and failure.has_message else []
        return Answer(Reply.FAILS, tuple(map(int, numbers[:_MOST_NUMBERS])))

    def _reply(self, seen: Observation) -> Reply:
        if seen.finding and self.is_same(seen.finding):
            return Reply.FAILS
        if seen.obstacle and seen.obstacle.verdict is Verdict.INVALID:
            return Reply.INVALID
        legal_difference = seen.obstacle and seen.failure and seen.failure.kind.is_mismatch
        return Reply.PASSES if seen.clean or legal_difference else Reply.OTHER

    def is_same(self, failure: Failure) -> bool:
        """A message names the dtypes of its case, so they may differ; but `expect` always holds."""
        if self.first and failure.identity_without_dtypes != self.failure.identity_without_dtypes:
            return False
        return self._expect.passes or matches(self._expect, failure)

    def with_expectation(self, spec: Spec) -> Spec:
        """The spec, which has failed, expecting its failure. Its script then has only the check for that."""
        if spec.data.get("expect", "pass") != "pass":
            return spec
        expect = expectation(self._failures[self._key(spec)].failure or self.failure)
        return spec.edit({("expect",): expect or REMOVE})

    @property
    def is_flaky(self) -> bool:
        """Whether one and the same script has both failed and passed."""
        return any(self._replies[key][Reply.PASSES] for key in self._failures)

    @property
    def attempts(self) -> int:
        """How many passes it takes to believe one."""
        return attempts_for(self.repeats.miss) if self.is_flaky else 1

    def _key(self, spec: Spec) -> str:
        """Two specs with the same script are one case. Which failure a spec expects changes no trial."""
        if id(spec) not in self._keys:
            self._keys[id(spec)] = spec, scripts.repro(bind(spec)).text
        return self._keys[id(spec)][1]
