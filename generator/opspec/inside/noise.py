"""Tells wrong values from rounding noise, which shrinking and fuzzing walk straight towards.

The reference runs again on inputs moved by about one rounding step. Where that alone moves a
result as far as the target did, the op is ill-conditioned there and the difference is no evidence.
"""

import importlib
import re
from typing import Any

import numpy as np

_DRAWS = 4
_MARGIN = 6  # a compiler rounds at several steps of an op; the probe only once
_GROSS = 0.25  # no rounding moves a whole result by this share
_ENOUGH = 16  # elements, for a share to mean something


def audit(
    variables: dict[str, Any], framework: str, build: str, reference: str, inputs: list[str], rtol: float
) -> str | None:
    """Why the mismatch is no finding, or None. `inputs` are those that may be moved."""
    if "got" not in variables or re.match(r"dtype|shape|The values for attr", variables["__error__"]):
        return None
    hooks = importlib.import_module(f"{__package__}.{framework}_hooks")
    actual, expected = hooks.arrays(variables["actual"]), hooks.arrays(variables["expected"])
    if [a.shape for a in actual] != [e.shape for e in expected]:
        return None
    again = {"__file__": variables["__file__"], "__name__": "__main__"}
    exec(build, again)
    originals, rng = {name: again[name] for name in inputs}, np.random.default_rng(0)

    def rerun(step: float) -> list[Any]:
        for name, value in originals.items():
            again[name] = hooks.scale(value, 1 + step * rng.choice([-1.0, 1.0], tuple(value.shape)))
        exec(reference, again)
        return list(hooks.arrays(again["expected"]))

    with np.errstate(all="ignore"):
        # The first run repeats the script's seed; only the second shows whether the op draws numbers.
        repeats = rerun(0), rerun(0)
        if not all(map(_same, repeats[0] + repeats[1], expected * 2)):
            return "the reference itself gives other values on each run"
        if not inputs:
            return None
        moved = [rerun(rtol / 4) for _ in range(_DRAWS)]
        unit = min(1.0, max(_typical(array) for array in hooks.arrays(list(originals.values()))))
        for n, (got, want) in enumerate(zip(actual, expected, strict=True)):
            near = [draw[n] for draw in moved if draw[n].shape == want.shape]
            if not _is_noise(got, want, near, rtol, unit):
                return None
    return "the difference is within rounding noise; set `tolerance` to count it"


def _same(a: Any, b: Any) -> bool:
    return bool(a.shape == b.shape and np.allclose(a, b, equal_nan=True))


def _typical(array: Any) -> float:
    sizes = np.abs(array[np.isfinite(array) & (array != 0)])
    return float(np.median(sizes)) if sizes.size else 0.0


def _is_noise(got: Any, want: Any, near: list[Any], rtol: float, unit: float) -> bool:
    inexact = want.dtype.kind in "fc"

    def distance(other: Any) -> Any:
        equal = (other == want) | (np.isnan(other) & np.isnan(want))
        return np.where(equal, 0, np.nan_to_num(np.abs(other - want), nan=np.inf, posinf=np.inf))

    error = distance(got)
    if not error.any():
        return True
    spread = np.max([distance(other) for other in near], axis=0) if near else np.zeros(want.shape)
    size = np.nan_to_num(np.abs(want), posinf=0)
    tolerance = rtol * (size + _typical(want)) if inexact else 0
    allowed = tolerance + _MARGIN * np.maximum(spread, np.median(spread))
    gross = error.size >= _ENOUGH and np.linalg.norm(error.ravel()) > _GROSS * np.linalg.norm(size.ravel())
    if not inexact:  # indices and counts: a tie may break either way, and nothing else may differ
        allowed = np.where(spread > 0, np.inf, 0)
    elif not (gross and size.any()):  # steps inside the op round at the scale of its inputs
        allowed = allowed + rtol * unit
    # Four draws miss some of the places where a result jumps, so a few may stay unexplained.
    return bool(np.sum(error > allowed) <= np.sum(error > tolerance) // 5)
