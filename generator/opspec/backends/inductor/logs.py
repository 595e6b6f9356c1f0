"""Inductor in a log."""

import re

from opspec.backends.frameworks.op_names import operator_named
from opspec.backends.frameworks.printed_calls import Call, Unreadable, fields, sizes_of
from opspec.backends.frameworks.torch_logs import usual_call
from opspec.backends.log_cues import Excerpt, LogCues, LoggedInput, LoggedOp, LogSettings, Sizes
from opspec.core.dtypes import parse_dtype
from opspec.core.spec import MISSING

_USERS_LINES = re.compile(
    r"stack_traces = \{,.*?^ *\}", re.DOTALL | re.MULTILINE
)  # their brackets need not match


def lowering(excerpt: Excerpt) -> LoggedOp | None:
    """A failed lowering prints `target: aten.cat.default`, then `args[0]: ...` with each tensor's IR."""
    found = re.search(r"^  target: (\S+)\n((?:  .*\n?)+)", excerpt.ending, re.MULTILINE)
    if not found or not (function := operator_named(found[1])):
        return None
    parts = re.split(r"^  (args\[\d+\]|kwargs): ", _USERS_LINES.sub("", found[2]), flags=re.MULTILINE)
    call = Call(r"\b(?:TensorBox|Constant)\(", _argument)
    try:
        printed = {name: call.parse(text) for name, text in zip(parts[1::2], parts[2::2], strict=True)}
        keywords = printed.pop("kwargs", None)
        return call.op(function, list(printed.values()), keywords)
    except Unreadable:
        return None


def _argument(node: str) -> tuple[LoggedInput, str]:
    tensor = _tensor(node)
    # Inductor chooses the strides of what it computes, where eager mode may have a contiguous tensor.
    # It gives a copy those of its source, so this brings both about.
    is_computed = re.match(r"TensorBox\(StorageBox\(\s*ComputedBuffer\(", node)
    return tensor, ".contiguous()" if is_computed and "layout" in tensor.more else ""


def _tensor(node: str) -> LoggedInput:
    """From a node of Inductor's IR. Boxes and views hold another node, as their first field."""
    own = list(fields(node))
    named = dict(field.split("=", 1) for field in own if re.match(r"\w+=", field))
    if layout := next((field for field in own if re.match(r"(?:layout=)?\w+Layout\(", field)), None):
        return _tensor(layout)
    holds_node = own and re.match(r"(?:data=)?[A-Z]\w*\(", own[0])
    inner = _tensor(own[0]) if holds_node else LoggedInput([] if node.startswith("Constant") else MISSING)
    dtypes = (field.removeprefix("dtype=") for field in own if re.match(r"(?:dtype=)?torch\.", field))
    dtype = next(map(parse_dtype, dtypes), inner.dtype)
    if "dims" in named and inner.shape != MISSING:  # a permutation
        axes = [axis for axis in sizes_of(named["dims"]) if isinstance(axis, int) and axis < len(inner.shape)]
        return LoggedInput([inner.shape[axis] for axis in axes], dtype)
    if not (printed := named.get("size") or named.get("ranges")):
        return inner._replace(dtype=dtype)
    shape = sizes_of(printed)
    return LoggedInput(shape, dtype, _layout(shape, sizes_of(named.get("stride", "[]"))))


def _layout(shape: Sizes, strides: Sizes) -> dict[str, list[int]]:
    """The dimensions from outermost to innermost, unless they are in order. A stride of 0 has no place."""
    known = [stride for stride in strides if isinstance(stride, int) and stride]
    if len(known) != len(shape):
        return {}
    order = sorted(range(len(shape)), key=lambda axis: -known[axis])
    long = [axis for axis in order if shape[axis] != 1]
    return {} if long == sorted(long) else {"layout": order}


def wrong_strides(excerpt: Excerpt) -> LoggedOp | None:
    """The generated code checks the strides of what each of ATen's kernels returns."""
    check = re.search(
        r"assert_size_stride\(\w+, (\([^()]*\)), \([^()]*\), 'torch\.ops\.aten\.(\w+)", excerpt.ending
    )
    if not check:
        return None
    result = sizes_of(check[1])
    if check[2] != "convolution" or not 3 <= len(result) <= 5:
        return usual_call(check[2])
    # A convolution's result has the layout of its input, and the contiguous one is what Inductor expects.
    unknown = [MISSING] * (len(result) - 2)
    x = LoggedInput([result[0], MISSING, *result[2:]], more={"layout": [0, *range(2, len(result)), 1]})
    return LoggedOp(
        f"F.conv{len(unknown)}d(x, y)",
        [x, LoggedInput([result[1], MISSING, *unknown])],
        "torch",
        missing=["the convolution's arguments; the defaults are assumed, and channels last"],
    )


def fused_kernel(excerpt: Excerpt) -> LoggedOp | None:
    """A kernel is named after the ops in it."""
    kernel = re.search(r"\b(?:cpp|triton_[a-z]{3})_fused_(\w{1,200}?)_\d+\b", excerpt.ending, re.ASCII)
    if not kernel:
        return None
    if (only := usual_call(kernel[1])).code != MISSING:
        return only
    description = f"Drafted from a log, where the kernel is named after the ops {kernel[1]}."
    return LoggedOp(MISSING, missing=["the code of the kernel's ops"], keys={"description": description})


def _settings(text: str, framework: str) -> LogSettings:
    settings = {"device": "cuda"} if re.search(r"Layout\('cuda|triton_\w+_fused|device='cuda", text) else {}
    is_dynamic = re.search(r"(?:size|ranges)=[(\[][^)\]\n]{0,200}\bs\d+\b", text)
    return LogSettings(settings | ({"torch_options": {"dynamic": True}} if is_dynamic else {}), [])


CUES = LogCues(
    r"_inductor|torchinductor|backend='inductor'",
    rank=1,
    settings=_settings,
    # It is the default of torch.compile, whose messages carry a number such as [0/0].
    hint=r"torch\.compile\b|torch[./]_dynamo|\.py:\d+\] \[\d+/\d+",
    readers=(lowering,),
    guessers=(wrong_strides, fused_kernel),
)
