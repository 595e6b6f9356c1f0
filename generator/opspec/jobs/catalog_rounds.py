"""The cases of a campaign on a catalogue: every op once, and then more where cases have paid."""

import functools
import itertools
import math
import random
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from hypothesis import strategies as st

from opspec.core.case import bind
from opspec.core.observation import Observation
from opspec.core.spec import Spec
from opspec.experiment.experiment import Experiment
from opspec.jobs.campaign import FELL_BACK, Campaign, Drawn, Subject
from opspec.jobs.cases import target_takes
from opspec.jobs.changes import KINDS, Change, change_dtype, size_changes
from opspec.jobs.try_case import label_of
from opspec.reduce.numbers.strategy import classes_of_sizes, draws, model_sizes
from opspec.sources.catalog.ops import Catalog, Op
from opspec.storage.store import key_of

T = TypeVar("T")

# How often a case has each kind of change, until results say otherwise. Sizes are what samples lack most.
_SHARES = {"rank": 0.1, "size": 0.75, "dtype": 0.5, "layout": 0.1, "values": 0.2, "grad": 0.2, "options": 0.3}
# The dtypes of models count for more.
_DTYPES = {"bfloat16": 10, "float16": 3, "int64": 2, "int32": 2}
_DTYPES |= dict.fromkeys(["float64", "complex64", "int8", "uint8", "bool", "float32"], 1)
_INTEGERS_IN_CHAINS = {"int64": 6, "int32": 6, "int8": 12, "uint8": 12}
_QUICK = 0.3  # seconds; an op whose cases take this long gets half as many
_PRIOR = 200  # cases of a kind that count as much as its first share
_FALLBACKS = 2  # an op is given up at some ranks after so many, unless a case there has reached the compiler
_WITH_ARGUMENTS = 4  # times as many cases as an op that has one way to be called, such as sin
_WITH_NEWS = 1.5  # times as many, for an op that has shown a new failure
_ATTEMPTS = 200  # to draw a case that is new; after that there are taken to be none left
_LINKS_PER_OP = 4  # tried for each op of a chain, since many do not take the value in hand
_CHAIN_ELEMENTS = 1 << 14  # of a chain's first input


@dataclass(eq=False)
class _Entry:
    op: Op
    subject: Subject
    seeds: deque[Spec] = field(default_factory=deque)  # in turn
    variety: int = 1  # how many different calls its seeds make
    news: int = 0  # failures that no earlier one explained
    seconds: float = 0  # that its cases took, if that counts
    turns: int = 0
    resizes: Iterator[int] = field(default_factory=itertools.count)
    is_read: bool = False
    ranks: set[tuple[int, ...]] = field(default_factory=set)  # of the inputs of each seed
    by_ranks: dict[tuple[int, ...], Counter[str]] = field(default_factory=lambda: defaultdict(Counter))

    @property
    def weight(self) -> float:
        """Its share of the cases."""
        if self.is_read and all(_only_falls_back(self.by_ranks[ranks]) for ranks in self.ranks):
            return 0
        counts = self.subject.counts
        # A known failure tells nothing, and costs a new worker. Ranks that fall back are skipped anyway.
        tried = counts.total() - counts[FELL_BACK] * bool(counts["passed"])
        useful = (1 + counts["passed"] + self.news) / (1 + tried)
        cost = 1 + self.seconds / max(counts.total(), 1) / _QUICK
        return useful * (_WITH_ARGUMENTS if self.variety > 1 else 1) * (_WITH_NEWS if self.news else 1) / cost

    def next_seed(self, to_resize: bool) -> Spec:
        """An op may fall back at some ranks only: torch_xla resizes images, but not volumes."""
        for _ in range(len(self.seeds)):
            self.seeds.rotate(-1)
            ranks = _ranks(self.seeds[-1])
            if not _only_falls_back(self.by_ranks[ranks]) and (any(ranks) or not to_resize):
                break
        return self.seeds[-1]


def _only_falls_back(counts: Counter[str]) -> bool:
    return counts[FELL_BACK] >= _FALLBACKS and not counts["passed"] and not counts["failed"]


def _ranks(spec: Spec) -> tuple[int, ...]:
    return tuple(map(len, spec.shapes.values()))


class CatalogRounds:
    # Each case is drawn knowing all results but the last so many. The number does not depend on the
    # workers, so a seed draws the same cases with any number of them.
    lag = 48

    def __init__(
        self,
        experiment: Experiment,
        catalog: Catalog,
        ops: Sequence[Op],
        campaign: Campaign,
        vary: Collection[str],
        chain: int,
        weighs_time: bool,
    ) -> None:
        """With `weighs_time` slow ops get fewer cases, and so a seed no longer repeats a run."""
        self._weighs_time = weighs_time
        self._experiment, self._catalog, self._chain = experiment, catalog, chain
        self._random = random.Random(campaign.seed)
        self._entries = {op.name: _Entry(op, Subject(op.name)) for op in ops}
        campaign.subjects += [entry.subject for entry in self._entries.values()]
        self._unreached = self._random.sample(list(self._entries.values()), len(ops))
        catalog.read_ahead([entry.op for entry in reversed(self._unreached)])
        self._changes = {kind: self._stream(KINDS[kind]) for kind in KINDS if kind in vary}
        self._resizes = [self._stream(size_changes(sizes)) for sizes in classes_of_sizes()]
        self._shapes = self._stream(st.lists(st.integers(2, 9) | model_sizes(), min_size=2, max_size=4))
        self._tried, self._news = Counter[str](), Counter[str]()  # by kind of change; "" is any case
        self._seen: set[str] = set()

    def _stream(self, strategy: st.SearchStrategy[T]) -> Iterator[T]:
        """Hypothesis draws its simplest values first, so each batch is shuffled."""
        batches = draws(strategy, self._random.getrandbits(32), batch=300)
        return itertools.chain.from_iterable(self._random.sample(batch, len(batch)) for batch in batches)

    @property
    def has_reached_all(self) -> bool:
        return not self._unreached or self._chain > 1

    def draw(self, most: int) -> list[Drawn]:
        attempts = 0
        while attempts < _ATTEMPTS:
            attempts += not self._unreached
            drawn = self._next_chain() if self._chain > 1 else self._next_op()
            if drawn and (key := key_of(drawn.spec.data)) not in self._seen:
                self._seen.add(key)
                return [drawn]
        return []

    def learn(self, drawn: Drawn, seen: Observation, is_news: bool) -> None:
        for kind in ("", *drawn.kinds):
            self._tried[kind] += 1
            self._news[kind] += is_news
        for subject in drawn.subjects:
            entry = self._entries[subject.name]
            entry.news += is_news
            entry.seconds += seen.seconds * self._weighs_time
            if "grad" not in drawn.kinds:  # the backward pass alone may be what falls back
                entry.by_ranks[_ranks(drawn.spec)][label_of(seen)] += 1

    def _choose(self, count: int) -> list[_Entry]:
        """Those that are furthest behind their share. Drawing lots would leave some ops out for long."""
        weights = {entry: weight for entry in self._entries.values() if (weight := entry.weight)}
        chosen = []
        for _ in range(count if weights else 0):
            entry = min(weights, key=lambda each: (each.turns + self._random.random()) / weights[each])
            entry.turns += 1
            chosen.append(self._read(entry))
        return chosen

    def _read(self, entry: _Entry) -> _Entry:
        if not entry.is_read:
            seeds = self._catalog.seeds(entry.op)
            # The first is the catalogue's plainest; it is the best test of whether the op works at all.
            entry.seeds += [*seeds[:1], *self._random.sample(seeds[1:], len(seeds[1:]))]
            entry.variety, entry.is_read = len({seed.op_text for seed in seeds}), True
            entry.ranks = set(map(_ranks, seeds))
            entry.subject.note = "" if seeds else "a spec cannot say any of its samples"
        return entry

    def _next_op(self) -> Drawn | None:
        is_first = bool(self._unreached)
        for entry in [self._read(self._unreached.pop())] if is_first else self._choose(1):
            if entry.seeds:
                kinds = [] if is_first else self._kinds()
                return self._drawn(entry.next_seed(to_resize="size" in kinds), [entry], kinds)
        return None

    def _next_chain(self) -> Drawn | None:
        first = [self._read(self._unreached.pop())] if self._unreached else []
        candidates = [
            (entry, self._random.choices(links, k=_LINKS_PER_OP))
            for entry in [*first, *self._choose(self._chain)]
            if not entry.op.leaves_values_open and (links := self._catalog.links(entry.op))
        ]
        shape = [max(size, 1) for size in next(self._shapes)]
        while math.prod(shape) > _CHAIN_ELEMENTS:
            shape[next(n for n, size in enumerate(shape) if size > 3)] = 3
        tries = [own for _, own in candidates]
        built = tries and self._catalog.chain(tries, self._chain, shape, self._random.getrandbits(32))
        if not built:
            return None
        entries = list(dict.fromkeys(candidates[place][0] for place in built[1]))
        return self._drawn(
            built[0], entries, [kind for kind in self._kinds() if kind not in ("size", "rank")]
        )

    def _kinds(self) -> list[str]:
        """A kind of change that finds twice as much as the others is made twice as often, and no more."""
        usual = (1 + self._news[""]) / (1 + self._tried[""])

        def share(kind: str) -> float:
            rate = (self._news[kind] + usual * _PRIOR) / (self._tried[kind] + _PRIOR)
            return min(_SHARES[kind] * min(max(rate / usual, 0.75), 2), 0.8)

        kinds = [kind for kind in self._changes if self._random.random() < share(kind)]
        # Special values sit on an op's kinks and ties, where several gradients are right.
        return [kind for kind in kinds if kind != "values" or "grad" not in kinds]

    def _drawn(self, spec: Spec, entries: list[_Entry], kinds: list[str]) -> Drawn:
        made = []
        for kind in kinds:
            changed = self._change(kind, entries)(spec)
            if changed.data != spec.data and target_takes(changed):
                spec = changed
                made.append(kind)
        # Siblings share their workers, and each has its own word on which dtypes the CPU lacks.
        experiment = self._experiment.sibling()
        experiment.spec = spec
        is_open = any(entry.op.leaves_values_open for entry in entries)
        return Drawn(
            experiment, spec, [entry.subject for entry in entries], (), made, is_open, self._chain > 1
        )

    def _change(self, kind: str, entries: list[_Entry]) -> Change:
        if kind == "dtype":
            return self._dtype_change(entries)
        if kind == "size":  # each op goes through the classes of sizes in turn
            return next(self._resizes[next(entries[0].resizes) % len(self._resizes)])
        return next(self._changes[kind])

    def _dtype_change(self, entries: list[_Entry]) -> Change:
        """Among those that the catalogue gives the ops. A chain may then be invalid, which costs little."""
        dtypes = [d for d in _DTYPES if all(d in entry.op.dtypes for entry in entries)]
        dtypes = dtypes or [bind(self._catalog.base).dtype]
        # Few chains take integers at all, so those that do get them more often.
        weights = _DTYPES | (_INTEGERS_IN_CHAINS if self._chain > 1 else {})
        (dtype,) = self._random.choices(dtypes, [weights.get(d, 1) for d in dtypes])
        return functools.partial(change_dtype, dtype=dtype)
