"""XLA in a log."""

import re

from opspec.backends.frameworks.op_names import torch_function
from opspec.backends.frameworks.printed_calls import sizes_of
from opspec.backends.log_cues import Excerpt, LogCues, LoggedInput, LoggedOp, LogSettings, Stall
from opspec.core.dtypes import parse_dtype
from opspec.core.spec import MISSING

_SECONDS = {"h": 3600, "m": 60, "s": 1}
# A timeout is confirmed by a run of three times its length. A sixth of the logged time leaves room for a
# faster machine. The bounds keep a healthy compile from counting, and a trial from taking minutes.
_SHARE_OF_TIME, _LEAST_TIMEOUT, _MOST_TIMEOUT = 6, 3, 10
# For the ops that the partitioner has a handler for, calls that use each of the op's features.
_HANDLED = {
    "Pad": "lax.pad(x, 0.0, ((0, 0, 0), (-1, 1, 1)))",
    "Slice": "x[:, 1:-1:2]",
    "Reverse": "x[:, ::-1]",
    "Reshape": "x.reshape(-1)",
    "Transpose": "x.T",
    "Concatenate": "jnp.concatenate([x, x], axis=1)",
    "Sort": "jnp.sort(x)",
    "Reduce": "x.sum(-1)",
    "ReduceWindow": 'lax.reduce_window(x, 0.0, lax.add, (1, 3), (1, 2), "SAME")',
    "Dot": "x @ x.T",
    "Fft": "jnp.fft.fft(x)",
}


def scan_with_indices(excerpt: Excerpt) -> LoggedOp | None:
    """torch_xla's name for what cummax and cummin apply."""
    found = re.search(r"= \((\w+)(\[[\d,]*\])[^']*?to_apply=(Max|Min)AndArg", excerpt.message)
    if not found:
        return None
    return LoggedOp(
        f"torch.cum{found[3].lower()}(x, dim=-1).values",
        [LoggedInput(sizes_of(found[2]), parse_dtype(found[1]))],
        "torch",
        missing=["the dimension; the last is assumed"],
    )


def lowering(excerpt: Excerpt) -> LoggedOp | None:
    """torch_xla's `Error while lowering: [] aten::cumsum, xla_shape=f32[3,0]{1,0}, ..., dim=1`."""
    node = r"Error while lowering: .*?aten::(\w+), .*?xla_shape=\(?(\w+)(\[[\d,]*\])(.*)"
    if not (found := re.search(node, excerpt.message)) or not (
        function := torch_function(found[1], "torch", "F")
    ):
        return None
    numbers = re.findall(r", ([a-z_]{1,30}=(?:-?\d{1,12}\b(?!\.)|\([-\d, ]*\)))", found[4], re.ASCII)
    return LoggedOp(
        f"{function}({', '.join(['x', *numbers])})",
        [LoggedInput(sizes_of(found[3]), parse_dtype(found[2]))],
        "torch",
        missing=["the op's inputs; one with the shape of the result is assumed"],
    )


def dot_algorithm(excerpt: Excerpt) -> LoggedOp | None:
    if not (
        found := re.search(
            r"\bALG_DOT_((BF16|F16|TF32|F32|F64)(?:_(?:B?F16|T?F32|F64|X\d))+)\b", excerpt.message
        )
    ):
        return None
    operand = LoggedInput(dtype=parse_dtype(found[2].removeprefix("T")))
    plain = {"reference": "x @ y"}  # op by op, XLA would refuse the algorithm too
    return LoggedOp(f'jnp.matmul(x, y, precision="{found[1]}")', [operand, operand], "jax", keys=plain)


def handler(excerpt: Excerpt) -> LoggedOp | None:
    """A stack names the op by its handler, as `SpmdPartitioningVisitor::HandlePad()`."""
    if not (found := re.search(r"(\w*)::Handle([A-Z][A-Za-z]{1,30})\(", excerpt.ending)):
        return None
    name = found[2].lower()
    described = {"description": f"Drafted from a log, which names the op {name}."}
    if found[2] not in _HANDLED or "torch" in excerpt.whole:
        return LoggedOp(MISSING, missing=[f"the arguments of {name}"], keys=described)
    missing = [f"the arguments of {name}; some are assumed"]
    if "Spmd" not in found[1]:
        return LoggedOp(
            _HANDLED[found[2]], [LoggedInput([MISSING] * 2)], "jax", missing=missing, keys=described
        )
    x = LoggedInput([MISSING] * 2, more={"sharding": [None, "d"]})
    return LoggedOp(_HANDLED[found[2]], [x], "jax", missing=missing, keys=described | {"mesh": {"d": 4}})


def _stall(text: str) -> Stall | None:
    alarms = list(
        re.finditer(
            r"(?:Constant folding an instruction is taking|Very slow compile\?).*(?:\n\s+%?\S+ = .*)?", text
        )
    )
    if not alarms:
        return None
    took = [
        sum(
            float(number) * _SECONDS[unit]
            for number, unit in re.findall(r"(\d+(?:\.\d+)?)([hms])(?!s)", duration)
        )
        for duration in re.findall(r"The operation took (\S+)", text)
    ]
    timeout = round(max(took) / _SHARE_OF_TIME) if took else _MOST_TIMEOUT
    quoting = [alarm for alarm in alarms if "\n" in alarm[0]]
    return Stall((quoting or alarms)[-1][0], min(max(timeout, _LEAST_TIMEOUT), _MOST_TIMEOUT))


def _settings(text: str, framework: str) -> LogSettings:
    lazy = framework == "torch" and "_dynamo" not in text
    sharded = "spmd_partitioner" in text
    return LogSettings({"mode": "lazy"} if lazy else {}, ["the mesh and the sharding"] * sharded)


CUES = LogCues(
    r"xla|XLA|jax|slow_operation_alarm",
    rank=0,
    settings=_settings,
    readers=(scan_with_indices, lowering),
    guessers=(dot_algorithm, handler),
    stall_words=(b"Constant folding an instruction is taking", b"Very slow compile?"),
    stall=_stall,
)
