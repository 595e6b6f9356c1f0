"""Unfolding: any torch or jax spec as straight-line code, with one statement for each framework call."""

import re
from dataclasses import replace
from pathlib import Path

from opspec.backends import scripts
from opspec.backends.frameworks import begin
from opspec.core import code
from opspec.core.case import Case, bind
from opspec.core.hooks import hook
from opspec.core.spec import Spec
from opspec.experiment.listed import spec_keys
from opspec.inside import jax_unfold, torch_unfold
from opspec.inside.record.listing import Listing
from opspec.trial.lab import Lab

# What these keys said is now in the code and the inputs.
_ABSORBED = ("op", "inputs", "imports", "dims", "where", "dtype", "train", "reference")


def unfold(lab: Lab, spec: Spec, folder: Path) -> Spec | None:
    """The same computation with no constructor and no helper. The values of its inputs go into `folder`.

    None if it does not run on the CPU, if it is MLIR, if jax code cannot say it, or if it has several
    calls: one run shows the shapes of one call only.
    """
    if spec.data["framework"] == "mlir" or "calls" in spec.data:
        return None
    case = bind(spec)
    listing = _record(lab, case, folder.absolute())
    if not listing or (listing.left_out and case.framework == "jax"):
        return None
    keys, inputs = spec_keys(listing, case.grad)
    for name, item in inputs.items():
        if not item.is_weight and item.name in case.names:
            given = spec.get("inputs", item.name)
            keys["inputs"][name] |= {key: given[key] for key in ("sharding", "layout") if key in given}
    if case.reference and _can_keep_reference(case, set(inputs)):
        keys["reference"] = case.reference
        keys["imports"] = [*keys.get("imports", ()), *spec.data.get("imports", ())]
    kept = {key: value for key, value in spec.data.items() if key not in _ABSORBED}
    return replace(spec, data=kept | {key: value for key, value in keys.items() if value})


def _record(lab: Lab, case: Case, folder: Path) -> Listing | None:
    folder.mkdir(parents=True, exist_ok=True)
    framework = begin(replace(case, grad=False, reference=None))
    framework.build()
    question = hook(
        torch_unfold.unfold if case.framework == "torch" else jax_unfold.unfold,
        function=framework.function,
        arguments=list(framework.arguments),
        paths=[re.sub(r"\[(-?\d+)\]", r".\1", path).lstrip(".") for path in case.module_path],
        grad=case.grad,
        folder=str(folder),
    )
    text = scripts.query(lab, framework.script, question).value
    return Listing.from_json(text) if text else None


def _can_keep_reference(case: Case, inputs: set[str]) -> bool:
    """Not if it uses the module, or an input that has become a number in the code."""
    used = {name.id for name in code.free_names(case.reference or "")}
    return not used & ({"op", *case.names} - inputs)
