"""Every way in which a log may give the op that failed, surest first."""

import re
from collections.abc import Iterator, Sequence

from opspec.backends.frameworks import torch_logs
from opspec.backends.log_cues import Excerpt, LogCues, LoggedInput, LoggedOp
from opspec.core.failure import Kind
from opspec.core.spec import MISSING
from opspec.sources.logs import hlo, hlo_ops, source
from opspec.sources.logs.culprit import Culprit
from opspec.sources.logs.cut_out import cut_out
from opspec.sources.logs.failure import Found
from opspec.sources.logs.recognise import TORCH_ONLY, recognise


def candidates(
    found: Found, excerpt: Excerpt, forms: Sequence[Culprit], framework: str, cues: Sequence[LogCues]
) -> Iterator[LoggedOp]:
    """Those whose code is MISSING still give inputs, or the op's name."""
    yield from _from_ir(forms, framework)
    readers = [*(reader for target in cues for reader in target.readers), torch_logs.fake_call]
    yield from filter(None, (reader(excerpt) for reader in readers))
    instruction = hlo.quoted(excerpt.message)
    in_hlo = list(hlo_ops.ops_of(instruction, found.failure.kind is Kind.TIMEOUT)) if instruction else []
    printed = instruction.typed if instruction else hlo.tensors(excerpt.message)
    calls = (torch_logs.fx_node(excerpt), source.find_call(found.lines))
    in_source = [_with_shapes(call, printed) for call in calls if call]
    # An instruction runs through jax, whose XLA is not that of torch_xla.
    yield from [*in_source, *in_hlo] if framework == "torch" else [*in_hlo, *in_source]
    guessers = [*(guesser for target in cues for guesser in target.guessers), torch_logs.named_operator]
    yield from filter(None, (guesser(excerpt) for guesser in guessers))
    yield LoggedOp(MISSING, missing=["the op"])


def _with_shapes(call: LoggedOp, printed: Sequence[LoggedInput]) -> LoggedOp:
    """A message that has as many types like `f32[8,77]` as the call has inputs is taken to speak of those."""
    arrays = [item for item in printed if item.shape and item.dtype]
    if len(arrays) != len(call.inputs) or any(item.shape != MISSING for item in call.inputs):
        return call
    return call._replace(
        inputs=arrays, missing=["which shapes are the inputs'; those in the error are assumed"]
    )


def _from_ir(forms: Sequence[Culprit], framework: str) -> Iterator[LoggedOp]:
    """An op that a person would know comes before MLIR, and MLIR before a guess from a function's name."""
    calls = [form for form in forms if form.op.kind == "call"]
    ops = [form for form in forms if form not in calls]
    yield from filter(None, (_known(form, framework) for form in ops if form.op.is_whole))
    for form in ops:
        if module := cut_out(form.op):
            yield LoggedOp(module, (), "mlir", "mlir", _doubt(form))
    yield from filter(
        None, (_known(form, framework) for form in forms if form in calls or not form.op.is_whole)
    )
    for op in (form.op for form in ops if form.op.inputs):
        missing = [f"the whole of {op.name}, or its StableHLO; only its inputs are known"]
        yield LoggedOp(MISSING, [LoggedInput(*tensor) for tensor in op.inputs], missing=missing)


def _known(form: Culprit, framework: str) -> LoggedOp | None:
    op = form.op
    framework = "torch" if op.kind in TORCH_ONLY else framework
    known = recognise(op, framework, form.module.has_bias(op))
    if not (known and known.inputs):
        return None
    code = known.code + ("" if op.used is None else f"[{op.used}]")
    missing = _doubt(form) + ["the other arguments of the function; the defaults are assumed"] * (
        op.kind == "call"
    )
    return LoggedOp(code, [LoggedInput(*tensor) for tensor in known.inputs], framework, known.key, missing)


def _doubt(form: Culprit) -> list[str]:
    return [f"which of {form.alike} such ops failed; this is the first that fits"] * (form.alike > 1)


def module_path(forms: Sequence[Culprit]) -> str | None:
    """The layer of the model whose weight the op uses."""
    weights = (form.module.parameter(form.op) or "" for form in forms)
    layers = (re.sub(r"[._]?(weight|kernel|bias)$", "", weight) for weight in weights)
    return next((layer for layer in layers if re.fullmatch(r"[\w.\[\]]{1,300}", layer, re.ASCII)), None)
