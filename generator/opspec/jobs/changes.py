"""The kinds of change that a campaign makes to a spec, each with its Hypothesis strategy.

A change is drawn without a spec, and can be made to any. It does not promise a valid case: the framework
decides that. One that does not apply, such as a layout for a scalar, gives the spec back.
"""

import math
import random
import re
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any, TypeVar

from hypothesis import strategies as st

from opspec.backends.registry import target_of
from opspec.core.case import Input, bind
from opspec.core.dtypes import is_float, is_inexact
from opspec.core.errors import OpspecError, suggest
from opspec.core.spec import REMOVE, Key, Spec
from opspec.jobs.causes import is_special
from opspec.reduce.numbers.strategy import model_sizes

T = TypeVar("T")
Change = Callable[[Spec], Spec]

FLOATS = ("float32", "bfloat16", "float16")
_MOST_ELEMENTS = 1 << 16  # of one input; a larger case costs more, and its sizes show the same bugs
_MOST_LITERAL = 256  # elements that are written out; a larger input is filled with one special value
_LARGEST_AXIS = 4  # a number in the code up to this one may be an axis, and not a size
_NEEDS_DISTINCT_INDICES = re.compile(r"scatter\b|put\b|index_copy|unpool|sorter")
_SPECIAL: dict[str, list[float]] = {
    "nan": [math.nan],
    "infinities": [math.inf, -math.inf],
    "zeros": [-0.0, 0.0],
    "extremes": [1, -1],
}
_SIGNED = {"low": -4, "high": 5}  # a product of two sums of these still fits int8
_PICKS = st.integers(0, 719)  # to choose among up to 6 things evenly, and among more nearly so


def what_varies(vary: Collection[str]) -> set[str]:
    """From words such as ["dtypes, options", "layout"], in the singular or the plural; or "all" or "none"."""
    known = {name.removesuffix("s"): {name} for name in KINDS}
    known |= {"all": set(KINDS), "none": set(), "gradient": {"grad"}}
    words = (vary if isinstance(vary, str) else ",".join(vary)).lower().replace(",", " ").split()
    for word in words:
        if word.removesuffix("s") not in known:
            raise OpspecError(f"cannot vary {word!r}; {suggest(word, KINDS)}")
    return {kind for word in words for kind in known[word.removesuffix("s")]}


def _pick(items: Sequence[T], pick: int) -> T:
    return items[pick % len(items)]


def _free(spec: Spec) -> list[Input]:
    """The inputs whose shape and values may change. Values that are written out usually matter."""
    case = bind(spec)
    indices_may_repeat = not _NEEDS_DISTINCT_INDICES.search(case.call or "")
    return [
        item
        for item in case.inputs
        if item.fill not in ("file", "scalar") and not item.sharding and not case.mlir and not case.calls
        if item.fill != "literal" or (not is_inexact(item.dtype) and indices_may_repeat)
    ]


def _reshaped(spec: Spec, shapes: list[tuple[Input, list[int]]]) -> Spec:
    changes: dict[Key, Any] = {}
    for item, shape in shapes:
        if tuple(shape) == item.shape:
            continue
        changes["inputs", item.name, "shape"] = shape
        if len(shape) != len(item.shape):
            changes["inputs", item.name, "layout"] = REMOVE
        if item.fill == "literal":
            flat = flattened(item.values) or [0]
            changes["inputs", item.name, "values"] = {"integers": {"low": min(flat), "high": max(flat) + 1}}
    return spec.edit(changes)


def flattened(data: Any) -> list[Any]:
    return [value for row in data for value in flattened(row)] if isinstance(data, list) else [data]


def resize(spec: Spec, size: int, pick: int, how: str) -> Spec:
    """Gives `size` to one axis of every input that has it alike, or to every axis of an equal size."""
    free = _free(spec)
    # Counted from the end, as broadcasting does. Half go to the op's own axis: the named one, or the last.
    axes = [(axis, item.shape[axis]) for item in free for axis in range(-len(item.shape), 0)]
    if not axes:
        return spec
    shape = max((item.shape for item in free), key=len)
    named = [int(n) for n in re.findall(r"\b(?:dim|axis)=\(?(-?\d+)", spec.op_text)] or [-1]
    own = [(n % len(shape) - len(shape), shape[n]) for n in named if -len(shape) <= n < len(shape)]
    axis, old = _pick([*axes, *own[:1] * len(axes)], pick)

    def grown(item: Input, others: float) -> list[int]:
        places = enumerate(item.shape, -len(item.shape))
        return [
            size if n == old and (how == "equal" or at == axis) else int(min(n, others)) for at, n in places
        ]

    for others in (math.inf, 2):
        shapes = [(item, grown(item, others)) for item in free]
        if all(math.prod(shape) <= _MOST_ELEMENTS for _, shape in shapes):
            break
    else:
        return resize(spec, size, pick, "axis") if how == "equal" else spec
    if how == "equal" and old > _LARGEST_AXIS and (call := spec.get("op", "call")):
        spec = spec.edit({("op", "call"): re.sub(rf"(?<![\w.-]){old}(?![\w.])", str(size), call)})
    return _reshaped(spec, shapes)


def change_rank(spec: Spec, how: str, size: int) -> Spec:
    """Of the inputs with the highest rank: one more leading axis, one fewer, or none at all."""
    free = _free(spec)
    rank = max((len(item.shape) for item in free), default=0)
    forms: dict[str, Callable[[Input], list[int]]] = {
        "more": lambda item: [size, *item.shape],
        "fewer": lambda item: list(item.shape[1:]),
        "none": lambda _: [],
    }
    return _reshaped(spec, [(item, forms[how](item)) for item in free if len(item.shape) == rank])


def change_dtype(spec: Spec, dtype: str) -> Spec:
    """Of the float inputs, or else of those that are like the first."""
    case = bind(spec)
    tensors = [item for item in case.inputs if not item.is_scalar]
    floats = [item for item in tensors if is_float(item.dtype)]
    chosen = floats or [item for item in tensors if item.dtype == tensors[0].dtype and not case.constructor]
    keeps_values = all(is_float(dtype) and is_float(item.dtype) for item in chosen)
    if case.mlir or not (keeps_values or {i.name for i in chosen} <= {i.name for i in _free(spec)}):
        return spec
    default = dtype if is_float(dtype) else case.dtype
    changes: dict[Key, Any] = {("dtype",): REMOVE if default == "float32" else default}
    for item in tensors:
        own = dtype if item in chosen else item.dtype
        changes["inputs", item.name, "dtype"] = REMOVE if own == default else own
        if item in chosen and not keeps_values:
            signed = dtype.startswith("int") and item.fill == "uniform" and item.values["low"] < 0
            changes["inputs", item.name, "values"] = {"integers": _SIGNED} if signed else REMOVE
    return spec.edit(changes)


def change_layout(spec: Spec, layout: str, pick: int) -> Spec:
    least = {"strided": 1, "transposed": 2, "channels_last": 3}[layout]
    names = [item.name for item in bind(spec).inputs if len(item.shape) >= least]
    if not names or "as_strided" in spec.op_text:  # it reads the memory, which a device may lay out anew
        return spec
    return spec.edit({("inputs", _pick(names, pick), "layout"): layout})


def largest(dtype: str) -> float:
    """The largest finite value, or one that is near enough for both float32 and bfloat16."""
    return 65504.0 if dtype == "float16" else 3e38


def put_special_values(spec: Spec, kind: str, pick: int, seed: int) -> Spec:
    """Into about a third of one float input. "ties" leaves every float input only three values."""
    floats = [item for item in _free(spec) if is_float(item.dtype) and item.size]
    if kind == "ties" or not floats:
        return spec.edit({("inputs", i.name, "values"): {"integers": {"low": -1, "high": 2}} for i in floats})
    item, numbers = _pick(floats, pick), random.Random(seed)
    scale = largest(item.dtype) if kind == "extremes" else 1
    special = [value * scale for value in _SPECIAL[kind]]
    low, high = (item.values["low"], item.values["high"]) if item.fill == "uniform" else (-2, 2)

    def nested(shape: Sequence[int]) -> Any:
        if shape:
            return [nested(shape[1:]) for _ in range(shape[0])]
        is_special = item.size < 3 or numbers.random() < 1 / 3
        return numbers.choice(special) if is_special else round(numbers.uniform(low, high), 2)

    fill = {"literal": nested(item.shape)} if item.size <= _MOST_LITERAL else {"constant": special[0]}
    return spec.edit({("inputs", item.name, "values"): fill})


def add_gradients(spec: Spec) -> Spec:
    case = bind(spec)
    can = not case.mlir and any(is_float(item.dtype) and not item.is_scalar for item in case.inputs)
    return spec.edit({("grad",): True}) if can else spec


def change_option(spec: Spec, pick: int, choice: int) -> Spec:
    case = bind(spec)
    choices: dict[Key, list[Any]] = {
        ("compile", "options", name): [REMOVE, *([not value] if isinstance(value, bool) else [])]
        for name, value in case.options.items()
    }
    choices |= target_of(case).variations(case)
    if not choices:
        return spec
    key = _pick(list(choices), pick)
    return spec.edit({key: _pick(choices[key], choice)})


def _changes(function: Callable[..., Spec], **arguments: st.SearchStrategy[Any]) -> st.SearchStrategy[Change]:
    return st.builds(partial, st.just(function), **arguments)


def dtype_changes(dtypes: Sequence[str]) -> st.SearchStrategy[Change]:
    return _changes(change_dtype, dtype=st.sampled_from(dtypes))


def _one_of(*words: Any) -> st.SearchStrategy[Any]:
    return st.sampled_from(words)


def size_changes(sizes: st.SearchStrategy[int]) -> st.SearchStrategy[Change]:
    return _changes(resize, size=sizes, pick=_PICKS, how=_one_of("axis", "equal"))


# In the order in which they are made: values are written out for the final shape and dtype.
KINDS: dict[str, st.SearchStrategy[Change]] = {
    "rank": _changes(change_rank, how=_one_of("more", "fewer", "none"), size=_one_of(1, 2, 3)),
    "size": size_changes(model_sizes()),
    "dtype": dtype_changes(FLOATS),
    "layout": _changes(change_layout, layout=_one_of("transposed", "strided", "channels_last"), pick=_PICKS),
    "values": _changes(put_special_values, kind=_one_of(*_SPECIAL, "ties"), pick=_PICKS, seed=_PICKS),
    "grad": st.just(add_gradients),
    "options": _changes(change_option, pick=_PICKS, choice=_PICKS),
}


def _without_layouts(spec: Spec) -> Spec:
    return spec.edit({("inputs", name, "layout"): REMOVE for name in spec.data.get("inputs", ())})


def _with_ordinary_values(spec: Spec) -> Spec:
    special = [
        i.name for i in bind(spec).inputs if i.fill in ("literal", "constant") and is_special(i.values)
    ]
    return spec.edit({("inputs", name, "values"): REMOVE for name in special})


def _in_bfloat16(spec: Spec) -> Spec:
    """It has the same trait as float16, and is the one that models use."""
    return change_dtype(spec, "bfloat16") if bind(spec).dtype == "float16" else spec


# For the kinds that give a case a trait: the changes that take it away, or make it more usual.
UNDOINGS: list[tuple[str, Change]] = [
    ("grad", lambda spec: spec.edit({("grad",): REMOVE})),
    ("values", _with_ordinary_values),
    ("layout", _without_layouts),
    ("dtype", partial(change_dtype, dtype="float32")),
    ("dtype", _in_bfloat16),
]
