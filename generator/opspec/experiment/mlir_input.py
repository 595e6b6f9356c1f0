"""`framework: mlir`: reads the text with MLIR's own parser, drops its ops, and gives it other shapes."""

import re
from functools import lru_cache
from typing import Any

from opspec.backends.registry import target_of
from opspec.core.case import bind
from opspec.core.spec import Spec
from opspec.core.ttir import is_ttir
from opspec.inside import read_mlir, reshape
from opspec.trial.lab import Lab


def resolve(lab: Lab, spec: Spec) -> Spec:
    """The spec with StableHLO or TTIR text as its op, and an input for each argument of main."""
    if spec.data["framework"] != "mlir":
        return spec
    case = bind(spec)
    outcome = lab.jaxlib().call(read_mlir.read, text=case.mlir or "", flatten=case.flatten_tuples).outcome
    if outcome.status or "error" in outcome.value:
        problem = outcome.output.strip().partition("\n")[0] if outcome.status else outcome.value["error"]
        if re.search(r"'mhlo\.(fusion|copy|bitcast)'", problem):
            problem = "it is optimised HLO; give the dump from before the optimisations"
        raise spec.error(("op", "mlir"), f"cannot read the module: {problem}")
    if is_ttir(outcome.value["mlir"]) and not (case.command or "ttir" in target_of(case).ir_stages):
        cure = "set target: tt, or a command such as ttmlir-opt"
        raise spec.error(("op", "mlir"), f"{case.target} does not take TTIR; {cure}")
    arguments, given = outcome.value["arguments"], spec.data.get("inputs", {})
    if given and len(given) != len(arguments):
        raise spec.error(
            ("inputs",), f"main takes {len(arguments)} tensors, and there are {len(given)} inputs"
        )
    inputs = dict(zip(given or (f"arg{n}" for n in range(len(arguments))), _entries(arguments), strict=True))
    for name, entry in given.items():
        if entry.get("dtype", inputs[name]["dtype"]) != inputs[name]["dtype"]:
            raise spec.error(
                ("inputs", name), f"main takes {inputs[name]['dtype']} here, not {entry['dtype']}"
            )
        inputs[name] |= entry
    if not (
        result := reshaped(lab, spec.edit({("op",): {"mlir": outcome.value["mlir"]}, ("inputs",): inputs}))
    ):
        raise spec.error(
            ("inputs",), f"the module cannot take these shapes; main has {[a[0] for a in arguments]}"
        )
    return result


def reshaped(lab: Lab, spec: Spec) -> Spec | None:
    """The spec with its module changed to take its inputs, or None if the verifier rejects that."""
    if spec.data["framework"] != "mlir":
        return spec
    text = _reshape(lab, spec.get("op", "mlir"), tuple(spec.shapes.values()))
    return spec.edit({("op", "mlir"): text}) if text else None


@lru_cache(maxsize=256)
def _reshape(lab: Lab, text: str, shapes: tuple[tuple[int, ...], ...]) -> str | None:
    # MLIR asserts on some shapes, which is a rejection too.
    return lab.jaxlib().call(reshape.reshape, text=text, shapes=list(map(list, shapes))).value or None


def _entries(arguments: list[tuple[list[int], str]]) -> list[dict[str, Any]]:
    return [{"shape": shape, "dtype": dtype} for shape, dtype in arguments]
