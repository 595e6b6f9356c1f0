"""The cases of a campaign around specs: a few of each spec in turn."""

import itertools
from collections import deque
from collections.abc import Collection, Iterator, Sequence

from opspec.core.errors import SpecError, Unavailable
from opspec.core.observation import Observation
from opspec.core.progress import Progress
from opspec.core.spec import Spec
from opspec.core.verdict import Verdict
from opspec.experiment.experiment import Experiment
from opspec.jobs.campaign import Campaign, Drawn, Subject
from opspec.jobs.cases import Neighbourhood
from opspec.jobs.run import Result
from opspec.reduce.numbers.strategy import draws
from opspec.storage.store import Store, key_of
from opspec.trial.lab import Lab

_UNIT = 8  # cases of one spec in a row: few, to be fair to all specs; enough to keep a child warm
_REMEMBERED = 4096  # recent cases, not to be drawn again
_DRY_BATCHES = 3


class SpecRounds:
    """What is drawn depends on the seed alone, never on results."""

    has_reached_all = True  # each spec's own case comes first
    lag = 0

    def __init__(self, lab: Lab, store: Store, campaign: Campaign, vary: Collection[str]) -> None:
        self._lab, self._store, self._campaign, self._vary = lab, store, campaign, vary
        self._streams: deque[Iterator[Drawn]] = deque()

    def begin(self, specs: Sequence[Spec], progress: Progress) -> Iterator[Drawn | Result]:
        """Runs each spec's own case, and gives it, or why the spec cannot be fuzzed."""
        names = _distinct([spec.name for spec in specs])
        for begun in self._lab.map(lambda n: self._begin(specs[n], names[n], progress), range(len(specs))):
            if isinstance(begun, Result):
                yield begun
                continue
            own, around = begun
            seed = (self._campaign.seed << 16) + len(self._campaign.subjects)  # else all draw alike
            self._campaign.subjects += own.subjects
            self._streams.append(_cases(own, around, seed))
            yield own

    def _begin(self, spec: Spec, name: str, progress: Progress) -> tuple[Drawn, Neighbourhood] | Result:
        progress(f"starting {spec.label}")
        try:
            experiment = Experiment(self._lab, spec, self._store, scope="fuzz")
            own = experiment.examine(experiment.spec)
            if own.obstacle and own.obstacle.verdict is not Verdict.INCONCLUSIVE:
                return Result.of(spec, own)
            around = Neighbourhood(experiment, self._vary)
        except (SpecError, Unavailable) as error:
            return Result.refused(spec.label, error)
        subject = Subject(name, spec=experiment.spec, own=own, space=around.space)
        return Drawn(experiment, experiment.spec, [subject], around.space.start), around

    def draw(self, most: int) -> list[Drawn]:
        while self._streams:
            stream = self._streams.popleft()
            if unit := list(itertools.islice(stream, min(_UNIT, most))):
                self._streams.append(stream)
                return unit
        return []

    def learn(self, drawn: Drawn, seen: Observation, is_news: bool) -> None:
        pass


def _cases(own: Drawn, around: Neighbourhood, seed: int) -> Iterator[Drawn]:
    seen, dry = dict.fromkeys([key_of(own.spec.data)]), 0
    for batch in draws(around.strategy(), seed, batch=3 * _UNIT):
        dry += 1
        for point, spec in batch:
            if (key := key_of(spec.data)) not in seen:
                seen[key], dry = None, 0
                if len(seen) > _REMEMBERED:
                    del seen[next(iter(seen))]
                yield Drawn(own.experiment, spec, own.subjects, point)
        if dry >= _DRY_BATCHES:
            return


def _distinct(names: list[str]) -> list[str]:
    return [
        f"{name}.{names[:n].count(name) + 1}" if name in names[:n] else name for n, name in enumerate(names)
    ]
