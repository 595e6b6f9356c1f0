"""`framework: mlir`: reads the text with MLIR's own parser, and gives it other shapes."""

from functools import lru_cache

from opspec.case.model import bind
from opspec.jobs.lab import Lab
from opspec.spec.model import REMOVE, Spec


def resolve(lab: Lab, spec: Spec) -> Spec:
    """The spec with StableHLO text as its op, and an input for each argument of main."""
    if spec.data["framework"] != "mlir":
        return spec
    case = bind(spec)
    outcome = lab.call("stablehlo.read", text=case.mlir, flatten=case.flatten_tuples)
    if outcome.status or "error" in outcome.value:
        problem = outcome.output.strip().partition("\n")[0] if outcome.status else outcome.value["error"]
        raise spec.error(("op", "mlir"), f"cannot read the module: {problem}")
    read = spec.edit({("op",): {"mlir": outcome.value["mlir"]}, ("inputs",): REMOVE})
    arguments, given = outcome.value["arguments"], list(spec.data.get("inputs", {}).items())
    if given and len(given) != len(arguments):
        raise spec.error(("inputs",), f"main takes {len(arguments)} tensors, and there are {len(given)} inputs")
    own = {
        given[n][0] if given else f"arg{n}": {"shape": shape, "dtype": dtype}
        for n, (shape, dtype) in enumerate(arguments)
    }
    read = read.edit({("inputs",): own})
    for name, entry in given:
        if entry.get("dtype", own[name]["dtype"]) != own[name]["dtype"]:
            raise spec.error(("inputs", name), f"main takes {own[name]['dtype']} here, not {entry['dtype']}")
    wanted = read.edit({("inputs", name): own[name] | entry for name, entry in given})
    if not (result := reshaped(lab, wanted, read)):
        raise spec.error(("inputs",), f"the module cannot take these shapes; main has {[a[0] for a in arguments]}")
    return result


def reshaped(lab: Lab, spec: Spec, original: Spec) -> Spec | None:
    """The spec with its module changed to take its inputs, or None if the verifier rejects that."""
    if spec.data["framework"] != "mlir":
        return spec
    shapes = tuple(item.shape for item in bind(spec).inputs)
    if spec.get("op") == original.get("op") and shapes == tuple(item.shape for item in bind(original).inputs):
        return spec
    text = _reshape(lab, spec.get("op", "mlir"), shapes)
    return spec.edit({("op", "mlir"): text}) if text else None


@lru_cache(maxsize=256)
def _reshape(lab: Lab, text: str, shapes: tuple[tuple[int, ...], ...]) -> str | None:
    return lab.call("reshape.reshape", text=text, shapes=shapes).value or None
