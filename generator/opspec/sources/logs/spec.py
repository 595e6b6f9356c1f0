"""Puts what a log says together as a spec, and marks what it does not say."""

import re
from dataclasses import dataclass, field
from typing import Any

from opspec.backends.log_cues import LogCues
from opspec.backends.registry import all_targets
from opspec.core.dtypes import parse_dtype
from opspec.core.spec import MISSING
from opspec.sources.logs import failure, source
from opspec.sources.logs.culprit import Culprit, culprits
from opspec.sources.logs.log import Log
from opspec.sources.logs.ops import Tensor, cut_out
from opspec.sources.logs.recognise import TORCH_ONLY, recognise
from opspec.sources.specs import files

_FRAMEWORKS = {
    "torch": r"SyncTensorsGraph|IrToHlo|\btorch\b|torch_xla|aten__|at::_ops",
    "jax": r"\bjax|\bjit_\w|\bjnp\.",
}
_HLO = re.compile(
    r"= \(?\w+\[[^=]*? (?P<kind>[a-z][a-z-]+)\((?P<dtype>\w+)\[(?P<shape>[\d,]*)\](?P<rest>[^']*)"
)


@dataclass
class Draft:
    data: dict[str, Any]
    missing: list[str] = field(default_factory=list)
    module_path: str | None = None

    @property
    def text(self) -> str:
        notes = [f"# Missing from the log: {what}" for what in self.missing]
        if self.module_path:
            notes.append(f"# With the model as op.constructor: module_path: {self.module_path}")
        return "".join(f"{note}\n" for note in notes) + files.dump(self.data)

    def to_json(self) -> dict[str, Any]:
        return {
            "spec": self.data,
            "yaml": self.text,
            "missing": self.missing,
            "module_path": self.module_path,
        }


def draft(log: Log) -> Draft | None:
    """None if the log holds no failure."""
    if not (found := failure.find(log)):
        return None
    text = "\n".join(line[:2000] for line in (*log.lines(0, min(1 << 16, log.size)), *found.lines))
    target, cues = _target_in(text)
    framework = next((name for name, cue in _FRAMEWORKS.items() if re.search(cue, text)), None)
    framework = framework or (cues and cues.framework)
    result = Draft({"framework": framework or "torch", "target": target, **found.keys})
    _ = _from_ir(result, culprits(log, found)) or _from_source(result, found) or _from_xla(result, found)
    if cues and cues.settings:
        settings = cues.settings(text, result.data["framework"])
        result.data |= {"compile": settings.compile} if settings.compile else {}
        result.missing += settings.missing
    if "spmd_partitioner" in text:
        result.missing.append("the mesh and the sharding")
    if target == MISSING:
        result.missing.append("the compiler")
    if not framework and result.data["framework"] != "mlir":
        result.missing.append("the framework; torch is assumed")
    return result


def _put(result: Draft, key: str, code: str, inputs: list[Tensor]) -> None:
    dtype = next((tensor.dtype for tensor in inputs if "float" in tensor.dtype), inputs[0].dtype)
    entries = [{"shape": t.shape} | ({"dtype": t.dtype} if t.dtype != dtype else {}) for t in inputs]
    result.data |= {"op": {key: code}, "inputs": dict(zip("xyzuvw", entries, strict=False)), "dtype": dtype}


def _from_ir(result: Draft, forms: list[Culprit]) -> bool:
    for op, module, alike in forms:
        weight = module.parameter(op)
        layer = re.sub(r"[._]?(weight|kernel|bias)$", "", weight or "")
        if re.fullmatch(r"[\w.\[\]]{1,300}", layer, re.ASCII):
            result.module_path = result.module_path or layer
            result.data["description"] = f"Drafted from a log, where the op belongs to the module {layer}."
        framework = "torch" if op.kind in TORCH_ONLY else result.data["framework"]
        if known := recognise(op, framework, module.has_bias(op)):
            result.data["framework"] = framework
            _put(
                result,
                known.key,
                known.code + ("" if op.used is None else f"[{op.used}]"),
                list(known.inputs),
            )
            result.missing += [f"which of {alike} such ops failed; this is the first that fits"] * (alike > 1)
            return True
    for op, _, alike in forms:
        if mlir := cut_out(op):
            result.data |= {"framework": "mlir", "op": {"mlir": mlir}}
            result.missing += [f"which of {alike} such ops failed; this is the first that fits"] * (alike > 1)
            return True
    if forms and (op := forms[0].op).inputs:
        _put(result, "call", MISSING, op.inputs)
        result.missing.append(f"the whole of {op.name}, or its StableHLO; only its inputs are known")
        return True
    return False


def _from_source(result: Draft, found: failure.Found) -> bool:
    values = source.assignments(found.lines)
    if not (call := source.find_call(found.lines, values)):
        return False
    shapes = [value for name, value in values.items() if "shape" in name and isinstance(value, list)]
    dtypes = [dtype for value in values.values() if isinstance(value, str) and (dtype := parse_dtype(value))]
    known = len(shapes) == len(call[1])
    inputs = {name: {"shape": shapes[n] if known else MISSING} for n, name in enumerate(call[1])}
    result.data |= {"op": {"call": call[0]}, "inputs": inputs, "dtype": dtypes[0] if dtypes else MISSING}
    result.missing += ["the shapes"] * (not known) + ["the dtype"] * (not dtypes)
    return True


def _from_xla(result: Draft, found: failure.Found) -> bool:
    """XLA quotes an instruction without its attributes, or names only its handler on the stack."""
    quoted = _HLO.search(found.failure.text)
    if quoted and (dtype := parse_dtype(quoted["dtype"])):
        x = Tensor([int(size) for size in re.findall(r"\d+", quoted["shape"])], dtype)
        if scan := re.search(r"to_apply=(Max|Min)AndArg", quoted["rest"]):  # torch_xla's name for it
            _put(result, "call", f"torch.cum{scan[1].lower()}(x, dim=-1).values", [x])
            result.missing.append("the dimension; the last is assumed")
        else:
            _put(result, "call", MISSING, [x])
            result.missing.append(f"the op that XLA lowered to {quoted['kind']}")
        return True
    text = "\n".join(found.lines[-400:])
    named = re.search(
        r"::Handle([A-Z]\w{1,30})\(|\baten(?:\.|::|__)(\w{2,40})|at::_ops::([a-z]\w{1,40})::", text
    )
    result.data |= {"op": {"call": MISSING}, "inputs": {"x": {"shape": MISSING}}, "dtype": MISSING}
    name = "".join(filter(None, named.groups())).lower() if named else ""
    if name:
        result.data["description"] = f"Drafted from a log, which names the op {name}."
    result.missing += [f"the arguments of {name}" if name else "the op", "the shapes", "the dtype"]
    return True


def _target_in(text: str) -> tuple[str, LogCues | None]:
    known = [(target.name, target.log_cues) for target in all_targets() if target.log_cues]
    ranked = sorted(known, key=lambda pair: -pair[1].rank)
    return next(((name, cues) for name, cues in ranked if re.search(cues.pattern, text)), (MISSING, None))
