"""Puts what a log says together as a spec, and marks what it does not say."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from opspec.backends.log_cues import Excerpt, LogCues, LoggedInput, LoggedOp, input_name
from opspec.backends.registry import all_targets
from opspec.core import code
from opspec.core.dtypes import parse_dtype
from opspec.core.errors import SpecError, Unavailable
from opspec.core.spec import MISSING
from opspec.sources.logs import comparison, failure
from opspec.sources.logs.candidates import candidates, module_path
from opspec.sources.logs.culprit import culprits
from opspec.sources.logs.log import Log
from opspec.sources.specs import files

# Raises SpecError if the module is wrong, and Unavailable if nothing here can tell.
Verifier = Callable[[str], None]

_FRAMEWORKS = {
    "torch": r"SyncTensorsGraph|IrToHlo|\btorch\b|torch_xla|aten__|at::_ops",
    "jax": r'\bjax|\bjit_\w|\bjnp\.|"jit\(',
}
_SHAPES = "the shapes"
_MOST_ENDING = 1 << 18  # characters; the IR that a compiler dumps after its error can run to megabytes
_CAPTURE = "`opspec capture -- python script.py`"


@dataclass
class Draft:
    data: dict[str, Any]
    missing: list[str] = field(default_factory=list)
    module_path: str | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        comments = [*(f"Missing from the log: {what}" for what in self.missing), *self.notes]
        if self.module_path:
            comments.append(f"With the model as op.constructor: module_path: {self.module_path}")
        # A line break in a comment would start a key.
        return "".join(f"# {' '.join(text.split())}\n" for text in comments) + files.dump(self.data)

    def to_json(self) -> dict[str, Any]:
        return {
            "spec": self.data,
            "yaml": self.text,
            "missing": self.missing,
            "notes": self.notes,
            "module_path": self.module_path,
        }


def draft(log: Log, verify: Verifier) -> Draft | None:
    """None if the log holds no failure."""
    cues = {target.name: target.log_cues for target in all_targets() if target.log_cues}
    if not (found := failure.find(log, list(cues.values()))):
        return None
    whole = "\n".join(line[:2000] for line in (*log.lines(0, min(1 << 16, log.size)), *found.lines))
    excerpt = Excerpt(found.failure.text, "\n".join(found.ending)[:_MOST_ENDING], whole)
    target, is_sure = _target_in(whole, cues)
    framework = next(
        (name for name, cue in _FRAMEWORKS.items() if re.search(cue, whole)), cues[target].framework
    )
    forms = culprits(log, found)
    result = Draft(
        {"framework": framework or "torch", "target": target, **found.keys}, module_path=module_path(forms)
    )
    op = _best(
        candidates(found, excerpt, forms, result.data["framework"], list(cues.values())), verify, result
    )
    _put_op(result, op, _dtype_named(excerpt.message))
    if settings := cues[target].settings:
        given = settings(whole, result.data["framework"])
        result.data |= {"compile": given.compile | result.data.get("compile", {})} if given.compile else {}
        result.missing += given.missing
    if result.module_path:
        result.data["description"] = (
            f"Drafted from a log, where the op belongs to the module {result.module_path}."
        )
    elif about := comparison.about_result(excerpt.message):
        result.data.setdefault("description", about)
    result.missing += [f"the compiler; {target} is assumed"] * (not is_sure)
    result.missing += ["the framework; torch is assumed"] * (not framework and not op.framework)
    result.notes += _advice(op, result.missing)
    return result


def _best(ops: Iterator[LoggedOp], verify: Verifier, result: Draft) -> LoggedOp:
    """The first that has code which will load, or else the first of all."""
    partial = []
    for op in ops:
        if op.code == MISSING:
            partial.append(op)
            continue
        try:
            if op.key == "mlir":
                verify(op.code)
            else:
                code.parse(op.code)
        except SyntaxError:  # a keyword argument that Python reserves, or a number that it rejects
            continue
        except SpecError as error:
            result.notes = [f"MLIR's verifier rejects the op as the log prints it: {str(error)[:300]}"]
            continue
        except Unavailable:
            result.notes = ["The module is not verified, since jax is not installed; see --python."]
            return op
        result.notes = []
        return op
    return partial[0]


def _put_op(result: Draft, op: LoggedOp, dtype_named: str | None) -> None:
    result.data |= {"framework": op.framework or result.data["framework"], "op": {op.key: op.code}, **op.keys}
    result.missing += op.missing
    if not op.inputs:
        return
    dtypes = [item.dtype for item in op.inputs if item.dtype] or [*filter(None, [dtype_named])]
    dtype = next((name for name in dtypes if "float" in name), dtypes[0] if dtypes else "float32")
    inputs = {input_name(place): _entry(item, dtype) for place, item in enumerate(op.inputs)}
    result.data |= {"inputs": inputs, "dtype": dtype}
    result.missing += [_SHAPES] * any(MISSING in item.shape for item in op.inputs)
    result.missing += ["the dtype; float32 is assumed"] * (not dtypes)


def _dtype_named(message: str) -> str | None:
    """If it names just one, as numpy does with the arrays that differ."""
    names = re.findall(r"\b(?:[Bb]?[Ff]loat\d\d|u?int\d+|complex\d+|bf16|f16|Half)\b", message)
    dtypes = set(map(parse_dtype, names))
    return dtypes.pop() if len(dtypes) == 1 else None


def _entry(item: LoggedInput, default: str) -> dict[str, Any]:
    shape = item.shape if isinstance(item.shape, str) else list(item.shape)
    return {
        "shape": shape,
        **({"dtype": item.dtype} if item.dtype not in (None, default) else {}),
        **item.more,
    }


def _advice(op: LoggedOp, missing: Sequence[str]) -> list[str]:
    if op.code != MISSING:
        advice = f"`opspec minimize` will search for the shapes, or {_CAPTURE} will record them."
        return [advice] * (_SHAPES in missing)
    search = " Or fill in the op, and `opspec minimize` will search for the shapes." * (_SHAPES in missing)
    return [f"{_CAPTURE} will record the op and its shapes.{search}"]


def _target_in(text: str, cues: dict[str, LogCues]) -> tuple[str, bool]:
    """Its name, and whether the log says so. With no sign of any, it is the one of the lowest rank."""
    ranked = sorted(cues, key=lambda name: -cues[name].rank)
    if named := next((name for name in ranked if re.search(cues[name].pattern, text)), None):
        return named, True
    hinted = (name for name in ranked if (hint := cues[name].hint) and re.search(hint, text))
    return next(hinted, ranked[-1]), False
