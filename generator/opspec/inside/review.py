"""The last word on a trial: whether what the target gave is wrong, or a legal difference.

A script's own check is short, and knows neither ties nor which values are ill-conditioned. So a result
that differs is a suspect here, and the reference runs again in variants (see variant.py) until they
explain the difference, or plainly will not. docs/comparison.md describes the rule.
"""

import contextlib
import importlib
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from .suspect import Suspect, differs
from .variant import Hardware, Kind, Step, Variant

Array = Any
Results = dict[str, Array]

# Noise is drawn in pairs of variants. Each pair explains about half or more of what noise can explain.
_FEWEST_PAIRS, _MOST_PAIRS = 2, 12
_MANY = 8  # elements; if a pair explains none to speak of among so many, more pairs will not either
_TOO_FEW_FOR_PCC = 16  # elements
_RANDOM = "the reference itself gives other values on each run"
_BLIND = "values differ, but with this release of the framework opspec cannot tell if rounding explains that"
_UNSETTLED = (
    "the difference is within rounding noise, or the op leaves these values open (a tie, a sign, a cast"
    " out of range); set `tolerance` to count rounding"
)


def rule(
    variables: dict[str, Any], framework: str, compiled: bool, plan: dict[str, Any] | None
) -> dict[str, Any]:
    """`plan` holds the arguments of `_Review`. `trial.mismatch.reviewed` reads the ruling."""
    hooks = importlib.import_module(f"{__package__}.{framework}_hooks")
    ruling = {"bypassed": hooks.bypassed(variables, compiled)}  # before more runs change its counters
    if "raised" in variables:
        return _on_raising(variables) or ruling
    if not (plan and "compare" in variables and isinstance(variables.get("actual"), dict)):
        return ruling
    with np.errstate(all="ignore"):
        return ruling | {"reviewed": True} | _Review(variables, framework, **plan).ruling()


def _on_raising(variables: dict[str, Any]) -> dict[str, Any] | None:
    if not variables["raised"]:
        return {"doubt": "the reference raises no error"}
    refusal = variables.get("refusal")
    if type(refusal).__name__ in ("InductorError", "BackendCompilerFailed"):
        return {"doubt": f"the compiler failed, so the op's own check never ran: {str(refusal)[:200]}"}
    return {"bypassed": None} if refusal else None


class _Review:
    def __init__(
        self,
        variables: dict[str, Any],
        framework: str,
        build: str,  # the script's lines that make the op and its inputs
        runs: list[str],  # lines that set `expected`: the reference's, and the op's own if they differ
        inputs: list[str],  # the variables that hold float inputs
        limit: str,  # what says when values are wrong: "rounding", "pcc", "given pcc" or "given"
        rtol: float,
        hardware: dict[str, Any],
        adds_up: bool | None,  # for an op that has no steps to be seen: whether it holds a long sum
    ) -> None:
        self._variables, self._build, self._runs, self._inputs = variables, build, runs, inputs
        self._limit, self._rtol, self._hardware, self._adds_up = limit, rtol, Hardware(**hardware), adds_up
        self._steps = importlib.import_module(f"{__package__}.{framework}_steps")
        self._check = None if limit == "rounding" else lambda *pair: variables["check"](*pair, 0)
        self._again: dict[str, Any] = {}

    def ruling(self) -> dict[str, Any]:
        suspects, other_complaint = self._suspects()
        still = self._explain(suspects) if suspects else []
        if isinstance(still, str):
            return {"doubt": still}
        if still:
            return (
                {"wrong": still[0].complaint(self._check)} if self._repeats(still[0]) else {"doubt": _RANDOM}
            )
        if other_complaint:
            return (
                {"doubt": _UNSETTLED} if self._shape_is_open(other_complaint) else {"wrong": other_complaint}
            )
        return {"doubt": _UNSETTLED} if any(suspect.forgave_gross for suspect in suspects) else {}

    def _suspects(self) -> tuple[list[Suspect], str | None]:
        """Goes through the script's own comparison, up to its first complaint that is not about values."""
        variables, suspects, complaint = self._variables, [], None

        def note(name: str, got: Array, want: Array, eps: float) -> None:
            rtol = max(self._rtol, eps) if self._limit == "rounding" else 0
            if not np.array_equal(got, want) and differs(got, want, rtol).any():
                suspects.append(Suspect(name, got, want, rtol, self._typical(want), eps))
            elif self._limit == "given":
                check(name, got, want, eps)  # the sign of a zero may still differ

        check, variables["check"] = variables["check"], note
        try:
            variables["compare"](variables["actual"], variables["expected"])
        except AssertionError as error:
            complaint = str(error)
        variables["check"] = check
        return [suspect for suspect in suspects if suspect.complaint(self._check)], complaint

    def _typical(self, want: Array) -> float:
        if want.dtype.kind not in "fc":
            return 0
        is_ordinary = self._variables.get("ordinary", np.isfinite)
        sizes = np.abs(want[is_ordinary(want) & (want != 0)])
        return float(np.median(sizes)) if sizes.size else 0

    def _explain(self, suspects: list[Suspect]) -> list[Suspect] | str:
        """Those that stay wrong, or why none can be judged."""
        sources, has_choices = [], False
        for lines in self._runs:
            watcher = Variant()
            if plain := self._adds_up is None and self._run(lines, watcher):
                if watcher.draws_numbers:
                    return _RANDOM
                judged = [s for s in suspects if s.name in plain and not s.freedom]
                for suspect in judged:
                    suspect.take(watcher.found, plain[suspect.name])
                # The op's own variants are laid around the reference's result.
                sources.append((lines, judged, None if lines is self._runs[0] else plain))
                has_choices |= watcher.has_choices
        if not sources and self._adds_up is None and not self._sees_steps():
            return _BLIND
        if not sources:
            sources = [("", suspects, None)]
        model = self._model(suspects)
        still = [suspect for suspect in suspects if suspect.complaint(self._check)]
        before = math.inf
        for count, pair in enumerate(_pairs(model) if model.rounds or has_choices else ()):
            left = sum(suspect.unexplained for suspect in still)
            if not still or (count > _FEWEST_PAIRS and left >= _MANY and left > 0.9 * before):
                break
            before = left
            for variant in pair:
                self._allow(variant, sources, still)
            still = [suspect for suspect in still if suspect.complaint(self._check)]
        return still

    def _sees_steps(self) -> bool:
        """Steps are seen through a framework's private parts, which any release may change."""
        try:
            with self._steps.varied(Variant()):
                self._steps.simplest_step()
        except Exception:
            return False
        return True

    def _model(self, suspects: list[Suspect]) -> Variant:
        """A tolerance of the user's says how much rounding counts, except where their PCC is undefined."""
        no_pcc = all(s.want.size < _TOO_FEW_FOR_PCC or (s.want == s.want.flat[0]).all() for s in suspects)
        if self._limit == "given" or (self._limit == "given pcc" and not no_pcc):
            return Variant(rounds=False)
        is_pcc = self._limit != "rounding"  # it has room for a long sum's error, where it is defined
        return Variant(hardware=replace(self._hardware, narrow_products=no_pcc) if is_pcc else self._hardware)

    def _allow(
        self, variant: Variant, sources: list[tuple[str, list[Suspect], Results | None]], still: list[Suspect]
    ) -> None:
        for lines, judged, origin in sources:
            results = self._run(lines, replace(variant)) if lines else self._run_as_one_step(variant)
            for suspect in judged:
                if suspect in still and suspect.name in results:
                    start = origin[suspect.name] if origin else None
                    if start is None or start.shape == results[suspect.name].shape:
                        suspect.allow(results[suspect.name], start, variant.biased)

    def _run(self, lines: str, variant: Variant | None) -> Results:
        """Empty if it fails: a variant may well leave an op's domain."""
        variables = self._built()
        own = dict(variables)
        try:
            with self._steps.varied(variant) if variant else contextlib.nullcontext():
                exec(lines, variables)
            found = variables["expected"].items()
            return {name: variables["numbers"](value) for name, value in found if not isinstance(value, str)}
        except Exception:
            return {}
        finally:
            variables.update(own)

    def _built(self) -> dict[str, Any]:
        """The script's variables as they were before the target could change them."""
        if not self._again:
            self._again = dict(self._variables)
            exec(self._build, self._again)
        return self._again

    def _run_as_one_step(self, variant: Variant) -> Results:
        variables, steps = self._built(), self._steps
        given = [variables[name] for name in self._inputs]

        def again(operands: list[Array]) -> list[Array]:
            variables.update(zip(self._inputs, map(steps.like, given, operands), strict=True))
            results = self._run(self._runs[0], None)
            variables.update(zip(self._inputs, given, strict=True))
            return [results.get(name, value) for name, value in plain.items()]

        if not (plain := self._run(self._runs[0], None)):
            return {}
        step = Step(
            Kind.SUM if self._adds_up else Kind.COMPOSITE,
            [steps.array(value) for value in given],
            [steps.dtype_of(value) for value in given],
            list(plain.values()),
            [steps.dtype_of(self._variables["actual"][name]) for name in plain],
            again,
            terms=max((size for value in given for size in value.shape), default=1) or 1,
        )
        return dict(zip(plain, variant.vary(step), strict=True))

    def _repeats(self, suspect: Suspect) -> bool:
        """Whether the reference gives this result again. It may draw numbers where no step shows it."""
        first = self._variables["numbers"](self._variables["expected"][suspect.name])
        second = self._run(self._runs[0], None).get(suspect.name, first)
        scale = np.nanmax(np.abs(np.nan_to_num(first.astype(complex), posinf=0, neginf=0)), initial=0)
        return bool(
            first.shape == second.shape and np.allclose(first, second, atol=1e-5 * scale, equal_nan=True)
        )

    def _shape_is_open(self, complaint: str) -> bool:
        """Whether the shape depends on values, as that of x[x * y > 1] does, and a variant changes it."""
        if not complaint.startswith("shape of") or self._adds_up is not None:
            return False
        shapes = {name: np.shape(value) for name, value in self._variables["expected"].items()}
        runs = (self._run(self._runs[0], Variant(direction=way, hardware=self._hardware)) for way in (1, -1))
        return any(
            value.shape != shapes[name] for run in runs for name, value in run.items() if name in shapes
        )


def _pairs(model: Variant) -> Iterator[list[Variant]]:
    for seed in range(_MOST_PAIRS):
        yield [replace(model, seed=seed, direction=way) for way in (1, -1)]
        if seed == 0 and model.rounds:
            yield [replace(model, biased=True, direction=way) for way in (1, -1)]
