"""Checks a spec's inputs, and puts them in normal form."""

import keyword
import math
from typing import Any

from opspec.core.code import evaluate
from opspec.core.dtypes import DTYPES, parse_dtype
from opspec.core.errors import suggest
from opspec.core.shapes import Shape, parse_shape
from opspec.core.spec import MISSING, Key, Spec

_VALUES = ("normal", "uniform", "integers")
_LAYOUTS = {"contiguous": 0, "strided": 1, "transposed": 2, "channels_last": 3}  # the least rank of each


def checked_dtype(spec: Spec, key: Key, text: str) -> str:
    if dtype := parse_dtype(text):
        return dtype
    refuse_missing(spec, key, text)
    hint = suggest(text, [*DTYPES, "bf16", "f16", "f32"])
    raise spec.error(key, f"unknown dtype {text!r}; {hint}")


def refuse_missing(spec: Spec, key: Key, value: object) -> None:
    if value == MISSING:
        raise spec.error(key, f"{MISSING!r} marks what the log did not say; fill it in")


def checked_number(spec: Spec, key: Key, expression: int | str) -> Any:
    refuse_missing(spec, key, expression)
    try:
        return evaluate(expression, spec.dims)
    except KeyError as error:
        hint = suggest(error.args[0], spec.dims) if "dims" in spec.data else "define it under dims"
        raise spec.error(key, f"{error.args[0]!r} is neither a number nor a dim; {hint}") from None
    except ValueError as error:
        raise spec.error(key, f"cannot read {expression!r}: {error}") from None


def normal_input(spec: Spec, name: str) -> dict[str, Any]:
    key: Key = ("inputs", name)
    if keyword.iskeyword(name) or name == "__debug__" or name in spec.dims or name in given_names(spec):
        raise spec.error(key, f"the name {name!r} is taken; use another, such as {name + '_'!r}")
    written = spec.get(*key)
    entry = dict(written) if isinstance(written, dict) else {"shape": written}
    if "scalar" in entry:
        return _scalar(spec, key, entry)
    if "values" in entry:
        entry["values"] = _values(spec, (*key, "values"), entry["values"])
        if "literal" in entry["values"]:
            entry.setdefault("shape", _literal_shape(spec, (*key, "values"), entry["values"]["literal"]))
    if "shape" not in entry:
        raise spec.error(key, "the key 'shape' is missing")
    if entry["shape"] == MISSING or (isinstance(entry["shape"], list) and MISSING in entry["shape"]):
        return _open_input(spec, name, entry["shape"])
    shape = _shape(spec, (*key, "shape") if isinstance(written, dict) else key, entry["shape"])
    entry["shape"] = shape.dims
    if "dtype" in entry:
        entry["dtype"] = checked_dtype(spec, (*key, "dtype"), entry["dtype"])
    if shape.dtype and entry.setdefault("dtype", shape.dtype) != shape.dtype:
        raise spec.error((*key, "dtype"), f"{entry['dtype']} here, but {shape.dtype} in the shape; give one")
    if (layout := entry.get("layout", shape.layout)) is not None:
        entry["layout"] = _layout(spec, (*key, "layout"), layout, len(shape.dims))
    sizes = [checked_number(spec, key, dim) for dim in shape.dims]
    if "literal" in entry.get("values", ()):
        entry["values"] = {"literal": _fitted(spec, (*key, "values"), entry["values"]["literal"], sizes)}
    if "sharding" in entry:
        check_sharding(spec, (*key, "sharding"), len(sizes))
    return entry


def given_names(spec: Spec) -> list[str]:
    """What op.call can name besides inputs, dims and imports."""
    return ["op"] * bool(spec.get("op", "constructor")) + ["mesh"] * ("mesh" in spec.data)


def _scalar(spec: Spec, key: Key, entry: dict[str, Any]) -> dict[str, Any]:
    """It gets the shape [], so that code which knows only tensors can take it for one."""
    if others := [
        name for name, value in entry.items() if name != "scalar" and (name, value) != ("shape", [])
    ]:
        raise spec.error((*key, others[0]), "does not go with scalar, which is a Python number")
    if spec.data["framework"] == "mlir":
        raise spec.error((*key, "scalar"), "does not go with framework: mlir; give the shape []")
    return {"shape": [], "scalar": entry["scalar"]}


def _open_input(spec: Spec, name: str, shape: str | list[int | str]) -> dict[str, Any]:
    """An input whose shape `minimize` is to find. The rest of it is checked at a shape that will do."""
    written = spec.get("inputs", name)
    some = [1] * 4 if shape == MISSING else [1 if dim == MISSING else dim for dim in shape]
    entry = (written if isinstance(written, dict) else {}) | {"shape": some}
    return normal_input(spec.edit({("inputs", name): entry}), name) | {"shape": shape}


def check_sharding(spec: Spec, key: Key, rank: int | None = None) -> None:
    parts = spec.get(*key)
    if "mesh" not in spec.data:
        raise spec.error(key, "a sharding needs a mesh, such as mesh: {x: 2, y: 4}")
    if rank is not None and len(parts) > rank:
        raise spec.error(key, f"{parts} has {len(parts)} entries, but the shape has {rank}")
    axes = [axis for part in parts if part for axis in ([part] if isinstance(part, str) else part)]
    for axis in axes:
        if axis not in spec.data["mesh"]:
            raise spec.error(key, f"unknown mesh axis {axis!r}; {suggest(axis, spec.data['mesh'])}")
        if axes.count(axis) > 1:
            raise spec.error(key, f"the mesh axis {axis!r} is used twice")


def _shape(spec: Spec, key: Key, written: Any) -> Shape:
    try:
        shape = Shape(written) if isinstance(written, list) else parse_shape(str(written))
    except ValueError as error:
        raise spec.error(key, f"cannot read the shape {written!r}: {error}") from None
    for axis, dim in enumerate(shape.dims):
        size = checked_number(spec, (*key, axis), dim)
        spelt_oddly = isinstance(dim, str) and dim[:2].lower() in ("0x", "0o", "0b", "00")
        if type(size) is not int or size < 0 or spelt_oddly:
            raise spec.error((*key, axis), f"{dim!r} is not a size; give a whole number from 0")
    return shape


def _layout(spec: Spec, key: Key, layout: str | list[int], rank: int) -> str | list[int]:
    if isinstance(layout, list):
        if sorted(layout) != list(range(rank)):
            raise spec.error(key, f"{layout} must name each of the {rank} dimensions once")
        return layout
    name = layout.lower().removeprefix("torch.").removesuffix("_3d").removesuffix("_format")
    if name not in _LAYOUTS:
        raise spec.error(key, f"unknown layout {layout!r}; {suggest(layout, _LAYOUTS)}")
    if rank < _LAYOUTS[name]:
        raise spec.error(key, f"{name} needs {_LAYOUTS[name]} or more dimensions")
    return name


def _values(spec: Spec, key: Key, written: str | dict[str, Any]) -> dict[str, Any]:
    if isinstance(written, str):
        if written.lower() not in _VALUES:
            raise spec.error(key, f"unknown values {written!r}; {suggest(written, _VALUES)}")
        return {written.lower(): {}}
    ((kind, given),) = written.items()
    if kind == "file":
        given = {"path": given} if isinstance(given, str) else given
        check_file(spec, (*key, kind), given["path"], (".npy", ".pt", ".safetensors"))
    elif kind in _VALUES:
        given = dict(zip(("low", "high"), given, strict=True)) if isinstance(given, list) else given or {}
    if kind in ("normal", "uniform") and not all(map(math.isfinite, given.values())):
        raise spec.error((*key, kind), "needs finite numbers; for inf or nan everywhere, use constant")
    if kind == "integers":
        low, high = (checked_number(spec, key, given.get(end, n)) for end, n in (("low", 0), ("high", 8)))
        if low >= high:
            raise spec.error(key, f"no integer lies from {low} to below {high}")
    return {kind: given}


def check_file(spec: Spec, key: Key, name: str, endings: tuple[str, ...]) -> None:
    if not name.endswith(endings):
        raise spec.error(key, f"{name!r} must end in {' or '.join(endings)}")
    if not (spec.folder / name).is_file():
        raise spec.error(key, f"there is no file {name!r} beside the spec")


def _literal_shape(spec: Spec, key: Key, data: Any) -> list[int]:
    if not isinstance(data, list):
        return []
    rows = [_literal_shape(spec, key, row) for row in data] or [[]]
    if any(row != rows[0] for row in rows):
        raise spec.error(key, "the rows of the literal differ in length")
    return [len(data), *rows[0]]


def _fitted(spec: Spec, key: Key, data: Any, sizes: list[int]) -> Any:
    """The literal, nested as the shape says; it may be given flat."""
    given = _literal_shape(spec, key, data)
    if given == sizes or math.prod(given) == math.prod(sizes) == 0:
        return data
    if given != [math.prod(sizes)] or not sizes:
        raise spec.error(key, f"the literal has the shape {given}, but the input {sizes}")
    for size in reversed(sizes[1:]):
        data = [data[start : start + size] for start in range(0, len(data), size)]
    return data
