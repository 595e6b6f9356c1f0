"""Trials on the cases of one spec."""

import copy
import re
import threading
import uuid
from collections import Counter
from dataclasses import replace
from typing import Any

from opspec.case.model import Case, bind
from opspec.errors import Unavailable
from opspec.jobs import mlir_input, tenstorrent, validity
from opspec.jobs.lab import Hooks, Lab
from opspec.jobs.validity import Measure
from opspec.render import targets
from opspec.render.frameworks import FRAMEWORKS
from opspec.render.script import Script
from opspec.spec.dtypes import is_inexact
from opspec.spec.model import Spec
from opspec.trial.store import Store, key_of
from opspec.verdict.failure import Failure
from opspec.verdict.judge import matches
from opspec.verdict.observation import LACKS_DTYPE, Observation, Obstacle, observe

_TIMEOUT_FACTOR = 3
_NO_TENSOR = Obstacle("invalid", "the op returns no tensor, so nothing is tested")


class Experiment:
    def __init__(self, lab: Lab, spec: Spec, store: Store | None = None, scope: str = "") -> None:
        """`scope` names the job in the store."""
        self.lab, self._store, self._scope = lab, store, scope
        self.spec = mlir_input.resolve(lab, spec)
        self.trials = 0  # runs that reached the target
        self._owner = uuid.uuid4().hex
        self._attempts: Counter[str] = Counter()
        self._lock = threading.Lock()
        self._widens = False
        self.moves_stored_values = False  # whether the check for rounding noise may move inputs from files

    def sibling(self) -> "Experiment":
        """The same experiment with its own count of trials, for work beside a running campaign."""
        sibling = copy.copy(self)
        sibling.trials = 0
        return sibling

    def finished(self, spec: Spec) -> Spec:
        """The spec as it is run: with its MLIR at its own shapes, and a reference that the CPU has."""
        spec = mlir_input.reshaped(self.lab, spec) or spec
        return spec.edit({("reference_dtype",): "float32"}) if self._widens else spec

    def script(self, spec: Spec, until: str | None = None) -> Script | Observation:
        """The script for this machine, or the observation that making it has given."""
        case = bind(self.finished(spec))
        if case.target == "tt" and (site := tenstorrent.site(self.lab, case)).mode != "card":
            return tenstorrent.stand_in(self.lab, case, site, until)
        script = targets.repro(case)
        self.lab.toolchain.require(*script.packages)
        for tool in script.tools:
            self.lab.toolchain.tool(tool, case.target)
        return script.ending_at(until) if until else script

    def observe(
        self,
        spec: Spec,
        plain: bool = False,
        fresh: bool = False,
        timeout: float | None = None,
        until: str | None = None,
    ) -> Observation:
        """One trial. `plain` is a new process, and `fresh` a new child; neither is taken from the store."""
        try:
            script = self.script(spec, until)
        except Unavailable as error:
            return Observation("", obstacle=Obstacle("unavailable", str(error)))
        if isinstance(script, Observation):
            self.trials += script.reached_target
            return script
        case = script.case
        timeout = timeout or case.timeout
        if case.input_bytes > self.lab.machine.memory and not script.python and script.ran_on != "command":
            reason = (
                f"the inputs take {case.input_bytes >> 20} MiB, more than opspec's memory limit; see --memory"
            )
            return Observation(script.ran_on, obstacle=Obstacle("inconclusive", reason))
        seen = (
            self._run(script, timeout, plain, fresh)
            if plain or fresh
            else self._recall_or_run(script, timeout)
        )
        if seen.failure and seen.failure.stage == "reference" and self._widen(seen.failure.text):
            return self.observe(spec, plain, fresh, timeout, until)
        return seen

    def _recall_or_run(self, script: Script, timeout: float) -> Observation:
        if not self._store:
            return self._run(script, timeout)
        toolchain = self.lab.toolchain
        key = key_of(script.text, script.ran_on, toolchain.fingerprint(script.case, script))
        with self._lock:
            attempt = self._attempts[key]
            self._attempts[key] += 1
            if len(self._attempts) > 4096:  # only a search repeats a case, and soon after
                del self._attempts[next(iter(self._attempts))]
        if stored := self._store.get(key, attempt):
            seen = Observation.from_json(stored)
            if not (seen.failure and seen.failure.kind == "timeout" and seen.seconds < timeout):
                return seen
        seen = self._run(script, timeout)
        if not seen.obstacle or seen.obstacle.verdict == "invalid":  # any other depends on the moment
            lasting = toolchain.is_sealed(script.case) and not self.lab.settings.cluster
            self._store.put(key, attempt, None if lasting else self._scope, seen.to_json())
        return seen

    def _run(self, script: Script, timeout: float, plain: bool = False, fresh: bool = False) -> Observation:
        if plain:
            outcome = self.lab.plain_run(script, timeout)
        elif script.case.target == "tt":  # the plugin takes seconds to start, so specs share it
            owner = repr(script.case.options) if script.device else "tt"
            outcome = self.lab.trial(script, self._hooks(script), owner + repr(script.attachments), timeout)
        else:
            outcome = self.lab.trial(script, self._hooks(script, fresh), self._owner, timeout, fresh)
        seen = observe(script, outcome)
        with self._lock:
            self.trials += seen.reached_target
        return seen

    def _hooks(self, script: Script, fresh: bool = False) -> Hooks:
        case, hooks = script.case, Hooks()
        if case.framework == "torch":
            compiled = targets.TARGETS[case.target].uses_torch_compile(case)
            hooks |= {
                "before": ("torch_hooks.reset", {}),
                "passed": ("torch_hooks.bypassed", {"compiled": compiled}),
            }
        elif script.ran_on == "xla:cpu" and not fresh:
            hooks["before"] = ("jax_compiles.share", {})
        if script.reaches("compare"):
            build, reference = script.split_at("reference")
            # A tolerance in the spec is the user's own word on what counts.
            fills = () if case.tolerance else ("normal", "uniform", *["file"] * self.moves_stored_values)
            movable = [item.name for item in case.inputs if item.fill in fills and is_inexact(item.dtype)]
            framework = "torch" if case.framework == "torch" else "jax"
            rtol = FRAMEWORKS[case.framework](script).rtol
            hooks["failed"] = (
                "noise.audit",
                {
                    "framework": framework,
                    "build": build,
                    "reference": reference,
                    "inputs": movable,
                    "rtol": rtol,
                },
            )
        return hooks

    def examine(self, spec: Spec, control: bool = True) -> Observation:
        """A trial with everything that makes its verdict safe to report."""
        case, seen = bind(spec), self.observe(spec, fresh=True)
        if seen.finding and seen.finding.kind == "timeout":
            seen = self.observe(spec, fresh=True, timeout=_TIMEOUT_FACTOR * case.timeout)
        seen = self.with_validity(spec, seen)
        return self.with_control(spec, seen) if control else seen

    def confirm(self, spec: Spec, first: Observation | None) -> Observation:
        """The script alone, in a new process; and the eager reference, if the script has none."""
        hangs = first and first.failure and first.failure.kind == "timeout"
        timeout = bind(spec).timeout * (_TIMEOUT_FACTOR if hangs else 1)
        return self.with_validity(spec, self.observe(spec, plain=True, timeout=timeout))

    def with_validity(self, spec: Spec, seen: Observation) -> Observation:
        """Asks the framework what the script has not shown: that it takes the case, and gives a tensor."""
        case = bind(self.finished(spec))
        may_be_invalid, may_be_empty = _leaves_validity_open(case, seen), seen.clean and case.call
        found = self.measure(spec, thorough=may_be_invalid) if may_be_invalid or may_be_empty else None
        if may_be_invalid and isinstance(found, Obstacle) and found.verdict == "invalid":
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
            seen.obstacle.verdict == "unavailable" or seen.reached_target or failure.signal == "SIGKILL"
        ):
            return seen
        for size in (1, 32):  # a bug may need a small input, or a large one; a broken toolchain needs neither
            control = self.observe(trivial(spec, size), fresh=True).failure
            if not control or control.identity != failure.identity:
                return seen
        return replace(seen, obstacle=Obstacle("unavailable", _broken(case, failure)))

    def measure(self, spec: Spec, thorough: bool = False) -> Measure | Obstacle:
        if spec.data["framework"] == "mlir":
            valid = mlir_input.reshaped(self.lab, spec)
            return (
                validity.UNMEASURED if valid else Obstacle("invalid", "MLIR's verifier rejects these shapes")
            )
        found = validity.measure(self.lab, bind(self.finished(spec)), thorough)
        return (
            self.measure(spec, thorough)
            if isinstance(found, Obstacle) and self._widen(found.reason)
            else found
        )

    def warm_up(self) -> str | None:
        """Starts the framework, and says why it rejects the spec's own case, if it does."""
        found = self.measure(self.spec)
        return found.reason if isinstance(found, Obstacle) and found.verdict != "inconclusive" else None

    def _widen(self, error: str) -> bool:
        """From now on, if the CPU lacks the dtype, the reference runs in float32."""
        if self._widens or self.spec.data["framework"] == "mlir" or not LACKS_DTYPE.search(error):
            return False
        self._widens = True
        return True

    def elements(self, spec: Spec) -> int:
        """Of the inputs and the parameters."""
        case = bind(spec)
        found = self.measure(spec) if case.constructor else None
        return sum(item.size for item in case.inputs) + (
            found.parameters if isinstance(found, Measure) else 0
        )


def trivial(spec: Spec, size: int = 32) -> Spec:
    """`x + 1`, compiled as the spec says."""
    data: dict[str, Any] = {
        key: spec.data[key] for key in ("framework", "target", "compile", "grad") if key in spec.data
    }
    data["framework"] = "jax" if data["framework"] == "mlir" else data["framework"]
    return replace(spec, data=data | {"op": {"call": "x + 1"}, "inputs": {"x": {"shape": [size, size]}}})


def _leaves_validity_open(case: Case, seen: Observation) -> bool:
    """Whether the script did not run the op on the CPU first."""
    runs_op = not case.reference and targets.TARGETS[case.target].compares(case) and not seen.without_card
    if runs_op or case.framework == "mlir" or (seen.obstacle and seen.obstacle.verdict != "inconclusive"):
        return False
    as_expected = seen.failure and case.expect.has_text and matches(case.expect, seen.failure)
    return not (case.target == "eager" and as_expected)  # there the CPU is the target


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
