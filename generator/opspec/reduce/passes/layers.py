"""Writes a layer of a torch model as its own constructor: no download, and its numbers can shrink."""

from opspec.backends import scripts
from opspec.core.case import bind
from opspec.core.hooks import hook
from opspec.core.spec import REMOVE, Spec
from opspec.core.stage import Stage
from opspec.inside import torch_modules
from opspec.reduce.problem import Problem
from opspec.reduce.size import count_ops


def name_the_layer(problem: Problem) -> None:
    """A model and the path of one of its layers become `torch.nn.Conv2d(3, 64, 7)`."""
    case = bind(problem.best)
    if case.framework == "torch" and (case.module_path or case.weights):
        problem.consider(_as_constructor(problem, problem.best))


def put_the_layer_back(problem: Problem) -> None:
    """`F.conv2d(x, weight, bias)`, cut out of a model, becomes the layer that it ran in."""
    case, model = bind(problem.best), problem.original.get("op", "constructor")
    is_one_op = not case.constructor and count_ops(case) == (0, 1)
    if case.framework != "torch" or not (is_one_op and model and case.origin.module_path and case.inputs[1:]):
        return
    if all(item.fill != "file" for item in case.inputs):
        op = {"constructor": model, "module_path": [case.origin.module_path]}
        first = {case.names[0]: problem.best.get("inputs", case.names[0])}
        shared = {(key,): problem.original.data.get(key, REMOVE) for key in ("imports", "train", "dims")}
        layer = _as_constructor(problem, problem.best.edit({("op",): op, ("inputs",): first}).edit(shared))
        problem.consider(layer and layer.edit({("imports",): REMOVE, ("dims",): REMOVE}))


def _as_constructor(problem: Problem, spec: Spec) -> Spec | None:
    script = scripts.reference_only(bind(spec), abstract=True).ending_at(Stage.BUILD)
    if not (found := scripts.query(problem.experiment.lab, script, hook(torch_modules.describe_op)).value):
        return None
    op = {"constructor": found["constructor"]} | ({"call": call} if (call := spec.get("op", "call")) else {})
    imports = list(dict.fromkeys([*spec.data.get("imports", ()), *found["imports"]]))
    paths = bind(spec).module_path
    origin = {("origin", "module_path"): paths[0]} if len(paths) == 1 else {}
    return spec.edit({("op",): op, ("imports",): imports or REMOVE}).edit(origin)
