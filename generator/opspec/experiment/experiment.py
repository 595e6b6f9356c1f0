"""Trials on the cases of one spec."""

import contextlib
import copy
import functools
import re
import threading
import uuid
from dataclasses import replace

from opspec.backends import export, scripts
from opspec.backends.registry import target_of
from opspec.core.case import Case, bind
from opspec.core.errors import OpspecError, Unavailable
from opspec.core.failure import Failure, Kind
from opspec.core.judge import matches
from opspec.core.messages import HEAP_MESSAGE
from opspec.core.observation import Observation, Obstacle
from opspec.core.script import Script
from opspec.core.spec import Spec
from opspec.core.stage import Stage
from opspec.core.verdict import Verdict
from opspec.experiment import mlir_input, validity
from opspec.experiment.recall import Recall
from opspec.experiment.validity import Measure
from opspec.storage.store import Store, key_of
from opspec.trial.lab import Lab

_LACKS_DTYPE = re.compile(
    r"not implemented for '(?:BFloat16|Half|Float8\w*)'|Unsupported dtype (?:BFloat16|Half|b?float16)"
)
_TIMEOUT_FACTOR = 3
_MOST_EXITS = 5
_REMEMBERED = 256  # answers on validity; a pass asks about the same few cases again and again
_NO_TENSOR = Obstacle(Verdict.INVALID, "the op returns no tensor, so nothing is tested")


class Experiment:
    def __init__(self, lab: Lab, spec: Spec, store: Store | None = None, scope: str = "") -> None:
        """`scope` names the job in the store."""
        self.lab, self._recall = lab, store and Recall(lab, store, scope)
        self.spec = mlir_input.resolve(lab, spec)
        self.trials = 0  # runs that reached the target
        self._owner = uuid.uuid4().hex
        self._lock = threading.Lock()
        self.needs_new_processes = False  # whether the failure shows in no worker
        self._widens = False
        self._measured: dict[str, Measure | Obstacle] = {}

    def sibling(self) -> "Experiment":
        """The same experiment with its own count of trials, for work beside a running campaign."""
        sibling = copy.copy(self)
        sibling.trials = 0
        return sibling

    def finished(self, spec: Spec) -> Spec:
        """The spec as it is run: with its MLIR at its own shapes, and a reference that the CPU has."""
        spec = mlir_input.reshaped(self.lab, spec) or spec
        return spec.edit({("reference_dtype",): "float32"}) if self._widens else spec

    def script(self, spec: Spec, until: Stage | None = None, alone: bool = False) -> Script | Observation:
        """The script for this machine, or the observation that making it has given.

        `alone` asks for the one that users get, in place of a trial's.
        """
        case = bind(self.finished(spec))
        if stand_in := target_of(case).stand_in(self.lab, case, until):
            return stand_in
        if isinstance(traced := export.traceable(self.lab, case), Observation):
            return traced
        case = traced
        script = scripts.handed_over(self.lab, case) if alone else scripts.repro(case)
        self.lab.toolchain.require(*script.packages)
        for tool in script.tools:
            target_of(case).find_tool(self.lab, tool)
        return script.ending_at(until) if until else script

    def prepare_confirmation(self, spec: Spec) -> None:
        """Returns at once, and starts the new process in which a case like this one will be confirmed."""
        with contextlib.suppress(OpspecError):
            if isinstance(script := self.script(spec, alone=True), Script):
                self.lab.prepare_plain(script)

    def observe(
        self,
        spec: Spec,
        plain: bool = False,
        fresh: bool = False,
        timeout: float | None = None,
        until: Stage | None = None,
    ) -> Observation:
        """One trial. `plain` is a new process, and `fresh` a new child; neither is taken from the store."""
        try:
            script = self.script(spec, until, alone=plain)
        except Unavailable as error:
            return Observation("", obstacle=Obstacle(Verdict.UNAVAILABLE, str(error)))
        if isinstance(script, Observation):
            self.trials += script.reached_target
            return script
        case = script.case
        timeout = timeout or case.timeout
        if case.input_bytes > self.lab.machine.memory and script.allocates:
            reason = (
                f"the inputs take {case.input_bytes >> 20} MiB, more than opspec's memory limit; see --memory"
            )
            return Observation(script.ran_on, obstacle=Obstacle(Verdict.INCONCLUSIVE, reason))
        if plain or fresh or not self._recall:
            seen = self._run(script, timeout, plain, fresh)
        else:
            seen = self._recall.or_run(script, timeout, lambda: self._run(script, timeout))
        if seen.failure and seen.failure.stage is Stage.REFERENCE and self._widen(seen.failure.text):
            return self.observe(spec, plain, fresh, timeout, until)
        return seen

    def _run(self, script: Script, timeout: float, plain: bool = False, fresh: bool = False) -> Observation:
        if plain:
            outcome = self.lab.plain_run(script, timeout)
        else:
            outcome = self.lab.trial(script, self._owner, timeout, fresh)
        seen = target_of(script.case).observe(script, outcome)
        with self._lock:
            self.trials += seen.reached_target
        return seen

    def examine(self, spec: Spec, control: bool = True) -> Observation:
        """A trial with everything that makes its verdict safe to report."""
        case, seen = bind(spec), self.observe(spec, fresh=True)
        if seen.finding and seen.finding.kind is Kind.TIMEOUT:
            seen = self.observe(spec, fresh=True, timeout=_TIMEOUT_FACTOR * case.timeout)
        if case.expect.signal or HEAP_MESSAGE.search(case.expect.error or ""):
            seen = self._with_exit(spec, seen)
        seen = self.with_validity(spec, seen)
        return self.with_control(spec, seen) if control else seen

    def _with_exit(self, spec: Spec, seen: Observation) -> Observation:
        """A corrupted heap may show only as the process exits, which a warm worker never does."""
        is_wrong = bool(seen.finding and seen.finding.kind.is_mismatch)
        if seen.untested or not (seen.clean or is_wrong):
            return seen
        # Wrong values hint at a write out of bounds, and luck decides whether an exit notices that.
        exits = (self.observe(spec, plain=True) for _ in range(_MOST_EXITS if is_wrong else 1))
        crash = next((alone for alone in exits if alone.finding), None)
        self.needs_new_processes = crash is not None
        return crash or seen

    def confirm(self, spec: Spec, first: Observation | None) -> Observation:
        """The script alone, in a new process; and the eager reference, if the script has none."""
        hangs = first and first.failure and first.failure.kind is Kind.TIMEOUT
        timeout = bind(spec).timeout * (_TIMEOUT_FACTOR if hangs else 1)
        return self.with_validity(spec, self.observe(spec, plain=True, timeout=timeout))

    def with_validity(self, spec: Spec, seen: Observation) -> Observation:
        """Asks the framework what the script has not shown: that it takes the case, and gives a tensor."""
        case = bind(self.finished(spec))
        may_be_invalid, may_be_empty = _leaves_validity_open(case, seen), seen.clean and case.call
        found = self.measure(spec, thorough=may_be_invalid) if may_be_invalid or may_be_empty else None
        if may_be_invalid and isinstance(found, Obstacle) and found.verdict is Verdict.INVALID:
            return replace(seen, obstacle=found)
        if may_be_empty and isinstance(found, Measure) and not found.outputs:
            return replace(seen, obstacle=_NO_TENSOR)
        return seen

    def with_control(self, spec: Spec, seen: Observation) -> Observation:
        """A failure that a trivial op gives too is the toolchain's, not this op's."""
        case, failure = bind(spec), seen.failure
        if not failure or (case.expect.has_text and seen.finding and matches(case.expect, failure)):
            return seen
        if seen.obstacle and (
            seen.obstacle.verdict is Verdict.UNAVAILABLE or seen.reached_target or failure.signal == "SIGKILL"
        ):
            return seen
        for size in (1, 32):  # a bug may need a small input, or a large one; a broken toolchain needs neither
            control = self.observe(spec.trivial(size), fresh=True).failure
            if not control or control.identity != failure.identity:
                return seen
        return replace(seen, obstacle=Obstacle(Verdict.UNAVAILABLE, _broken(case, failure)))

    def measure(self, spec: Spec, thorough: bool = False) -> Measure | Obstacle:
        key = key_of(spec.data, thorough, self._widens)
        if (found := self._measured.get(key)) is None:
            if len(self._measured) > _REMEMBERED:
                self._measured.clear()
            found = self._measured[key] = self._measure(spec, thorough)
        return found

    def _measure(self, spec: Spec, thorough: bool) -> Measure | Obstacle:
        if spec.data["framework"] == "mlir":
            valid = mlir_input.reshaped(self.lab, spec)
            return (
                validity.UNMEASURED
                if valid
                else Obstacle(Verdict.INVALID, "MLIR's verifier rejects these shapes")
            )
        found = validity.measure(self.lab, bind(self.finished(spec)), thorough)
        return (
            self.measure(spec, thorough)
            if isinstance(found, Obstacle) and self._widen(found.reason)
            else found
        )

    def why_unusable(self) -> Obstacle | None:
        """Starts the framework, and says why it rejects the spec's own case, if it does."""
        found = self.measure(self.spec)
        return found if isinstance(found, Obstacle) and found.verdict is not Verdict.INCONCLUSIVE else None

    def warm_up(self) -> str | None:
        return obstacle.reason if (obstacle := self.why_unusable()) else None

    @functools.cached_property
    def runs_side_by_side(self) -> bool:
        """Not on a device, and not where a second worker would have to open a slow plugin again."""
        script = scripts.repro(bind(self.spec.with_open_sizes(1, rank=4)))
        return not script.device and script.shared_as is None

    def warm_up_target(self) -> None:
        """Returns at once, and starts what the trials will need."""
        target_of(case := bind(self.spec)).warm(self.lab, scripts.repro(case))

    def _widen(self, error: str) -> bool:
        """From now on, if the CPU lacks the dtype, the reference runs in float32."""
        if self._widens or self.spec.data["framework"] == "mlir" or not _LACKS_DTYPE.search(error):
            return False
        self._widens = True
        return True

    def parameters(self, spec: Spec) -> int:
        """How many elements they have."""
        found = self.measure(spec) if spec.get("op", "constructor") else None
        return found.parameters if isinstance(found, Measure) else 0

    def elements(self, spec: Spec) -> int:
        """Of the inputs and the parameters."""
        return sum(item.size for item in bind(spec).inputs) + self.parameters(spec)


def _leaves_validity_open(case: Case, seen: Observation) -> bool:
    """Whether the script did not run the op on the CPU first."""
    runs_op = not case.reference and target_of(case).compares(case) and not seen.untested
    if (
        runs_op
        or case.framework == "mlir"
        or (seen.obstacle and seen.obstacle.verdict is not Verdict.INCONCLUSIVE)
    ):
        return False
    as_expected = seen.failure and case.expect.has_text and matches(case.expect, seen.failure)
    return not (target_of(case).is_the_reference and as_expected)  # there the CPU is the target


def _broken(case: Case, failure: Failure) -> str:
    cures = {
        r"InvalidCxxCompiler|C\+\+ compiler": "install a C++ compiler such as g++, or set CXX",
        r"undefined symbol|_XLAC": "torch_xla needs the torch of its own version, as 2.9 for 2.9",
        r"libpython": "torch_xla needs a Python built with a shared libpython, on the library path",
        r"[Ff]lag|[Oo]ption|[Uu]nknown command line": "check compile.options and compile.env",
        r"[Bb]ackend|PJRT|CUDA|NVIDIA|[Dd]evice": "check compile.device, its plugin and its driver",
    }
    cure = next((text for cue, text in cures.items() if re.search(cue, failure.text)), "see `opspec doctor`")
    return f"even x + 1 fails on {case.target} in the same way ({failure.headline}); {cure}"
