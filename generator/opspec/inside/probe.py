"""Notes the tensors that an op's code computes, for torch and jax alike."""

import sys
from typing import Any

import numpy as np

from .arrays import save

_seen: dict[str, Any] = {}
_settings: dict[str, Any] = {}


def start(variables: dict[str, Any], folder: str | None, unsaved: list[str]) -> None:
    """With a folder, the values of each tensor are saved in it, but for those at the places `unsaved`."""
    _seen.clear()
    _settings.update(folder=folder, unsaved=set(unsaved))


def seen(place: str, value: Any) -> Any:
    if place not in _seen:
        if _is_tensor(value):
            _seen[place] = _describe(value, None if place in _settings["unsaved"] else _settings["folder"])
        elif any(map(_is_tensor, _leaves(value))):
            _seen[place] = None
    return value


def collected(variables: dict[str, Any]) -> dict[str, Any]:
    return {"places": _seen}


def _is_tensor(value: Any) -> bool:
    if (torch := sys.modules.get("torch")) and torch.is_tensor(value):
        return bool(value.layout == torch.strided)
    jax = sys.modules.get("jax")
    return bool(jax and isinstance(value, jax.Array) and not str(value.dtype).startswith("key"))


def _leaves(value: Any) -> list[Any]:
    if isinstance(value, (list, tuple, dict)):
        items = value.values() if isinstance(value, dict) else value
        return [leaf for item in items for leaf in _leaves(item)]
    return [value]


def _describe(tensor: Any, folder: str | None) -> dict[str, Any]:
    found = {"shape": list(tensor.shape), "dtype": str(tensor.dtype).removeprefix("torch.")}
    if hasattr(tensor, "is_contiguous") and not tensor.is_contiguous() and 0 not in tensor.stride():
        found["layout"] = sorted(range(tensor.dim()), key=lambda axis: -tensor.stride(axis))
    if (array := _array(tensor)) is None:
        return found
    if array.dtype.kind in "iu" and array.size:
        found["bounds"] = [int(array.min()), int(array.max()) + 1]
    if folder:
        found["path"] = save(array, folder)
    return found


def _array(tensor: Any) -> Any:
    """None if it has only a shape. NumPy lacks bfloat16 and float8, and float32 holds them exactly."""
    narrow = any(name in str(tensor.dtype) for name in ("bfloat16", "float8"))
    if hasattr(tensor, "is_meta"):
        return None if tensor.is_meta else (tensor.float() if narrow else tensor).numpy(force=True)
    if isinstance(tensor, sys.modules["jax"].core.Tracer):
        return None
    return np.asarray(tensor, np.float32 if narrow else None)
