"""What the schema cannot check. A spec that passes comes back in normal form."""

import math
import re
import signal
from collections.abc import Iterator
from typing import Any

from opspec.backends.registry import target_names
from opspec.core import messages
from opspec.core.errors import suggest
from opspec.core.spec import REMOVE, Key, Spec, command_words
from opspec.sources.specs.code_check import checked_code
from opspec.sources.specs.inputs import (
    check_file,
    check_sharding,
    checked_dtype,
    checked_number,
    normal_input,
    refuse_missing,
)

_LAYER = re.compile(r"\s*(?:\(\w+\):\s*)?(?:\w+\.)*[A-Z]\w*\(")
# What tt-xla's tests print for wrong values.
_FAILED_COMPARISON = re.compile(
    r"\b(?:PCC|Allclose|Atol|Equal) comparison failed|Calculated: (?:pcc|atol)=", re.I
)
_FREE_TEXT = ("description", "source", "expect", "origin")


def normalise(spec: Spec) -> Spec:
    for step in (_unusable_values, _short_forms, _dims, _inputs, _calls, _op, checked_code, _target, _expect):
        spec = spec.edit(step(spec))
    return spec


def _unusable_values(spec: Spec) -> dict[Key, Any]:
    for key, value in _leaves(spec.data, ()):
        if isinstance(value, str) and "\0" in value and key[0] not in _FREE_TEXT:
            raise spec.error(key, "holds a NUL character, which no program or file name can take")
        is_limit = key[0] == "tolerance" or key == ("compile", "timeout")
        if is_limit and isinstance(value, float) and math.isnan(value):
            raise spec.error(key, "expected a number, got nan")
    return {}


def _leaves(value: Any, key: Key) -> Iterator[tuple[Key, Any]]:
    """Every value that holds no others, and every name of one."""
    if not isinstance(value, dict | list):
        yield key, value
        return
    for name, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield (*key, name), name
        yield from _leaves(inner, (*key, name))


def _short_forms(spec: Spec) -> dict[Key, Any]:
    changes: dict[Key, Any] = {}
    if isinstance(op := spec.data["op"], str):
        changes["op",] = {_meaning(spec, op): op}
    for key in (("imports",), ("where",), ("op", "module_path")):
        if isinstance(value := spec.get(*key), str):
            changes[key] = [value]
    for name, dim in spec.data.get("dims", {}).items():
        if isinstance(dim, int):
            changes["dims", name] = {"value": dim}
    if "dtype" in spec.data:
        changes["dtype",] = checked_dtype(spec, ("dtype",), spec.data["dtype"])
    return changes


def _meaning(spec: Spec, op: str) -> str:
    """The key that a string `op:` is short for. A layer that uses no input can only be a constructor."""
    if spec.data["framework"] == "mlir":
        return "mlir"
    uses_input = set(re.findall(r"\w+\b(?!=)", op)) & set(spec.data.get("inputs", ()))
    return "constructor" if _LAYER.match(op) and not uses_input else "call"


def _dims(spec: Spec) -> dict[Key, Any]:
    for name, dim in spec.data.get("dims", {}).items():
        value = dim["value"]
        if not dim.get("min", 0) <= value <= dim.get("max", value) or value % dim.get("multiple_of", 1):
            raise spec.error(("dims", name), f"the value {value} breaks its own limits {dim}")
    for n, condition in enumerate(spec.data.get("where", ())):
        if not checked_number(spec, ("where", n), condition):
            raise spec.error(("where", n), f"{condition!r} is false for the spec's own dims")
    return {}


def _inputs(spec: Spec) -> dict[Key, Any]:
    if "output_sharding" in spec.data:
        check_sharding(spec, ("output_sharding",))
    return {("inputs", name): normal_input(spec, name) for name in spec.data.get("inputs", ())}


def _calls(spec: Spec) -> dict[Key, Any]:
    scalars = [name for name, entry in spec.data.get("inputs", {}).items() if "scalar" in entry]
    for n, settings in enumerate(spec.data.get("calls", ())):
        for name, value in settings.items():
            if name not in scalars and name not in spec.dims:
                hint = suggest(name, [*scalars, *spec.dims])
                raise spec.error(("calls", n, name), f"{name!r} is neither a scalar nor a dim; {hint}")
            if name in spec.dims and (type(value) is not int or value < 0):
                raise spec.error(("calls", n, name), f"{value!r} is not a size; give a whole number from 0")
        dims: dict[Key, Any] = {
            ("dims", name, "value"): settings[name] for name in settings.keys() & spec.dims
        }
        if dims:
            _inputs(spec.edit(dims))  # the shapes must make sense in this call too
    return {}


def _op(spec: Spec) -> dict[Key, Any]:
    op, is_mlir = spec.data["op"], spec.data["framework"] == "mlir"
    for key, value in op.items():
        refuse_missing(spec, ("op", key), value)
        if (key in ("mlir", "flatten_tuples")) != is_mlir:
            raise spec.error(("op", key), f"does not go with framework: {spec.data['framework']}")
        if key in ("module_path", "weights") and "constructor" not in op:
            raise spec.error(("op", key), "needs op.constructor, the model that it belongs to")
    for path in op.get("module_path", ()):
        if not re.fullmatch(r"(?:\w+|\[-?\d+\])(?:\.\w+|\[-?\d+\])*", path, re.ASCII):
            raise spec.error(("op", "module_path"), f"{path!r} is no path; write it as blocks[3].norm")
    if "weights" in op:
        if spec.data["framework"] != "torch":
            raise spec.error(
                ("op", "weights"), "needs framework: torch; load a Flax state in the constructor"
            )
        check_file(spec, ("op", "weights"), op["weights"], (".pt", ".pth", ".safetensors"))
    if is_mlir and "mlir" not in op:
        raise spec.error(("op",), "the key 'mlir' is missing")
    if is_mlir and "{" not in op["mlir"]:
        check_file(spec, ("op", "mlir"), op["mlir"].strip(), (".mlir", ".hlo", ".txt"))
    if is_mlir and (unusable := spec.data.keys() & {"grad", "train", "mesh", "reference_dtype", "calls"}):
        raise spec.error((min(unusable),), "does not go with framework: mlir")
    return {}


def _target(spec: Spec) -> dict[Key, Any]:
    target = spec.data.get("target")
    if target is None:
        return {}
    if isinstance(target, str):
        refuse_missing(spec, ("target",), target)
        if target.lower() not in target_names():
            raise spec.error(("target",), f"unknown target {target!r}; {suggest(target, target_names())}")
        return {("target",): target.lower()}
    try:
        if not command_words(target["command"]):
            raise ValueError("it is empty")
    except ValueError as error:
        raise spec.error(("target", "command"), f"cannot read {target['command']!r}: {error}") from None
    return {}


def _expect(spec: Spec) -> dict[Key, Any]:
    expect = spec.data.get("expect", {})
    if isinstance(expect, str):
        if expect.lower() != "pass":
            raise spec.error(
                ("expect",), f"{expect!r} is not allowed; did you mean 'pass', or error: {expect}?"
            )
        return {("expect",): "pass"}
    if _FAILED_COMPARISON.search(expect.get("error", "")):
        return _pasted_comparison(spec, expect["error"])
    if expect.get("mismatch") in ("aliasing", "strides") and spec.data["framework"] != "torch":
        raise spec.error(("expect", "mismatch"), f"only torch tensors have {expect['mismatch']}")
    if "error" in expect and (
        messages.is_wrapper(expect["error"]) or len(messages.gist(expect["error"])) < 2
    ):
        hint = "says only that something failed; paste the diagnostic from further up the log"
        raise spec.error(("expect", "error"), f"{expect['error']!r} {hint}")
    if len(expect) > 1 and (alone := expect.keys() & {"mismatch", "timeout"}):
        raise spec.error(
            ("expect", min(alone)), f"cannot hold together with {min(expect.keys() - {min(alone)})}"
        )
    try:
        re.compile(expect.get("regex", ""))
    except re.error as error:
        raise spec.error(
            ("expect", "regex"), f"{expect['regex']!r} is no regular expression: {error}"
        ) from None
    if "signal" not in expect:
        return {}
    word = str(expect["signal"]).upper()
    for known in signal.Signals:
        if word in (known.name, known.name[3:], str(known.value), str(-known.value), str(128 + known.value)):
            return {("expect", "signal"): known.name}
    raise spec.error(
        ("expect", "signal"), f"unknown signal {word!r}; {suggest(word, signal.Signals.__members__)}"
    )


def _pasted_comparison(spec: Spec, line: str) -> dict[Key, Any]:
    """Such a line means wrong values. What it says was required is the tolerance, unless the spec has one."""
    required = " ".join(re.findall(r"Required: ([^A-Z]*)", line))
    limits = re.findall(r"\b(pcc|atol|rtol)=(\d+(?:\.\d+)?(?:e-?\d+)?)", required)
    tolerance = spec.data.get("tolerance") or {name: float(number) for name, number in limits}
    return {("expect",): {"mismatch": "values"}, ("tolerance",): tolerance or REMOVE}
