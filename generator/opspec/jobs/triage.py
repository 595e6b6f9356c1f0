"""From a campaign's failing cases to its findings: one for each cause, reduced and confirmed."""

import contextlib
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from opspec.core.case import Case, bind
from opspec.core.failure import Failure
from opspec.core.judge import matches
from opspec.core.messages import mask
from opspec.core.observation import Observation
from opspec.core.spec import REMOVE, Spec
from opspec.experiment.ops_run import ops_run
from opspec.jobs.campaign import Campaign, CampaignFinding, CampaignShelf, Drawn, Subject
from opspec.jobs.causes import Cause, expects, lowered_ops, words_of
from opspec.jobs.findings import Finding
from opspec.jobs.minimize import Plan, reduce_seen
from opspec.jobs.try_case import depends_on_order
from opspec.sources.specs.files import find, read
from opspec.storage.folder import Contents
from opspec.storage.store import key_of

_WITNESSES = 3  # cases of a group that are tried in a new worker before it is given up


@dataclass(eq=False)
class Group:
    """Failing cases that are taken for one bug. Only one of them is reduced."""

    cause: Cause
    is_new: bool  # false for the failure that a fuzzed spec already expects
    witnesses: list[tuple[Drawn, Observation]] = field(default_factory=list)
    ops: list[str] = field(default_factory=list)  # shared with its finding, or with the spec that knows it
    is_waiting: bool = False  # for a worker, or being reduced
    is_settled: bool = False
    reduced: Cause | None = None
    lowered: list[str] = field(default_factory=list)


def read_known(paths: Sequence[Path]) -> list[Spec]:
    """An empty folder is a corpus too: a nightly job starts with one."""
    filled = [path for path in paths if not path.is_dir() or any(path.rglob("*.y*ml"))]
    return [spec for file, _ in find(filled) for spec in read(file)]


class Triage:
    def __init__(self, campaign: Campaign, out: CampaignShelf, known: Sequence[Spec]) -> None:
        self._campaign, self._out = campaign, out
        self._known = [(spec.label, bind(spec)) for spec in known if not spec.open_inputs]
        self._groups: list[Group] = []
        self._lock = threading.Lock()
        self._ops_run: dict[str, list[str]] = {}  # by case

    def note(self, drawn: Drawn, seen: Observation) -> tuple[Group | None, bool]:
        """The group to reduce now, if any; and whether no earlier case has failed in this way."""
        assert seen.finding
        case, failure = bind(drawn.spec), seen.finding
        is_new = not _is_expected(drawn.subjects[0], case, failure)
        cause = self._cause(drawn, case, failure, is_new)
        with self._lock:
            if label := self._knower(drawn, case, failure):
                _extend(self._campaign.known.setdefault(label, []), _blamed(drawn))
                return None, False
            group = next((group for group in self._groups if group.cause.explains(cause)), None)
            if is_first := not group:
                self._groups.append(group := Group(cause, is_new))
            assert group
            _extend(group.ops, _blamed(drawn))
            if group.is_settled or len(group.witnesses) >= _WITNESSES:
                return None, False
            group.witnesses.append((drawn, seen))
            was_waiting, group.is_waiting = group.is_waiting, True
            return None if was_waiting else group, is_first

    def settle(self, group: Group, plan: Callable[[], Plan]) -> CampaignFinding | None:
        """For any thread. None if it does not fail again, or turns out to be another group's bug."""
        while True:
            with self._lock:
                self._join_earlier(group, group.cause)
                untried = [n for n, (_, seen) in enumerate(group.witnesses) if seen.finding]
                if group.is_settled or not untried:
                    group.is_waiting = False
                    return None
                drawn, seen = group.witnesses[untried[0]]
                group.witnesses[untried[0]] = drawn, Observation("")
            if finding := self._reduce(group, drawn, seen, plan()):
                return finding

    def _reduce(self, group: Group, drawn: Drawn, seen: Observation, plan: Plan) -> CampaignFinding | None:
        subject, spec, experiment = drawn.subjects[0], drawn.spec, drawn.experiment.sibling()
        if seen is not subject.own:  # a worker that has run other cases may be at fault
            first, seen = seen.finding, experiment.examine(spec, control=False)
            if not (first and seen.finding and first.kind == seen.finding.kind):
                return None
        if group.is_new:
            where = f"around {subject.name}" if subject.spec else f"{self._campaign.catalog}'s catalogue"
            spec = spec.edit({("expect",): REMOVE, ("source",): REMOVE})
            spec = spec.edit({("description",): f"Found by fuzzing {where}."})
        shelf = _Gate(self._out.path, lambda finding: self._keep(group, drawn, finding))
        reduce_seen(experiment, spec, seen, shelf, plan)
        return shelf.kept

    def _keep(self, group: Group, drawn: Drawn, finding: Finding) -> CampaignFinding | None:
        """Reduced, a failure may show itself as a known one, as that of an earlier finding, or as legal."""
        case, failure, subject = bind(finding.spec), finding.result.failure, drawn.subjects[0]
        assert failure
        if not subject.spec and depends_on_order(drawn.experiment.lab, case, failure):
            return None
        cause = self._cause(drawn, case, failure, group.is_new)
        lowered = lowered_ops(str(finding.files.get("minimal.mlir", "")))
        names = _blamed(drawn, case) or [" + ".join(sorted(words_of(case)))]
        with self._lock:
            _extend(group.ops, names)
            if label := self._knower(drawn, case, failure):
                _join(group, self._campaign.known.setdefault(label, []))
            self._join_earlier(group, cause, lowered)
            if group.is_settled:
                return None
            group.is_settled = True
            if finding.confirmed:
                group.reduced, group.lowered = cause, lowered
        words = "-".join(re.findall(r"[a-z0-9]{2,}", failure.signature.lower())[:5])[:48]
        key = key_of(repr(cause.failure), sorted(cause.words), sorted(cause.traits))
        folder = subject.name if subject.spec else re.sub(r"[^\w.]+", "_", names[0])[:48]
        shelf = self._out.shelf(Path(folder, f"{words}-{key[:6]}"), subject.spec or key)
        with shelf.opened(finding.spec):
            shelf.keep(replace(finding, out=shelf.path))
        spec = replace(finding.spec, path=shelf.path / "spec.yaml", name="spec")
        own: dict[str, Any] = {"out": shelf.path, "spec": spec, "new": group.is_new, "ops": group.ops}
        kept = CampaignFinding(**vars(finding) | own)
        self._campaign.findings.append(kept)
        return kept

    def _join_earlier(self, group: Group, cause: Cause, lowered: Sequence[str] = ()) -> None:
        for other in self._groups:
            if other.reduced and not group.is_settled:
                is_alias = lowered and lowered == other.lowered
                if other.reduced.explains(cause._replace(words=other.reduced.words) if is_alias else cause):
                    _join(group, other.ops)

    def _knower(self, drawn: Drawn, case: Case, failure: Failure) -> str | None:
        ask = partial(self._ops_of, drawn)
        return next((label for label, known in self._known if expects(known, case, failure, ask)), None)

    def _cause(self, drawn: Drawn, case: Case, failure: Failure, is_new: bool) -> Cause:
        cause, spec = Cause.of(case, failure, partial(self._ops_of, drawn)), drawn.subjects[0].spec
        given = None
        if spec and not failure.has_message:  # two specs of one op may differ in what they give the compiler
            own = bind(spec)
            given = own.options, own.torch_options, own.env, own.mesh, mask(own.reference or "")
        return cause._replace(failure=(*cause.failure, is_new, given))

    def _ops_of(self, drawn: Drawn, case: Case) -> list[str]:
        """Only a catalogue has many names for one op. A spec's cases may be too large to run once more."""
        if drawn.subjects[0].spec:
            return []
        if (key := key_of(repr(case))) not in self._ops_run:
            self._ops_run[key] = ops_run(drawn.experiment.lab, case)
        return self._ops_run[key]


class _Gate:
    """A shelf that leaves it to a function whether and where a finding is kept."""

    def __init__(self, path: Path, keep: Callable[[Finding], CampaignFinding | None]) -> None:
        self.path, self._keep = path, keep
        self.kept: CampaignFinding | None = None

    @contextlib.contextmanager
    def opened(self, spec: Spec) -> Iterator[None]:
        yield

    def keep(self, finding: Finding) -> None:
        self.kept = self._keep(finding)

    def keep_interrupted(self, files: Contents) -> None:
        """The trial store has what the next run needs to go on."""


def _join(group: Group, ops: list[str]) -> None:
    _extend(ops, group.ops)
    group.ops, group.is_settled = ops, True


def _extend(names: list[str], more: Sequence[str]) -> None:
    names += [name for name in more if name not in names]


def _blamed(drawn: Drawn, reduced: Case | None = None) -> list[str]:
    """Which ops of a chain are at fault is known only once it is reduced."""
    if not drawn.is_chain:
        return [drawn.subjects[0].name]
    words = words_of(reduced) if reduced else frozenset()
    return [subject.name for subject in drawn.subjects if words & set(subject.name.split("."))]


def _is_expected(subject: Subject, case: Case, failure: Failure) -> bool:
    if not subject.spec or not subject.own:
        return False
    # A spec that names no failure stands for the one that its own case shows.
    own = subject.own.finding
    is_named = "expect" in subject.spec.data or bool(own and own.identity == failure.identity)
    # Wrong values in another dtype or mode are not the ones that the spec knows of.
    is_alike = failure.has_message or _setting(case) == _setting(bind(subject.spec))
    return is_named and is_alike and matches(case.expect, failure)


def _setting(case: Case) -> tuple[object, ...]:
    """What chooses the compiler's kernels, besides the op and its shapes."""
    dtypes = [case.dtype, *(item.dtype for item in case.inputs)]
    return case.mode, dtypes, case.grad, case.train, case.device, case.board
