"""The names that a model gives to its modules and weights."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from types import FrameType
from typing import Any

import torch
from torch.utils.weak import WeakIdKeyDictionary

_CALL = torch.nn.Module._call_impl.__code__


class Names:
    def __init__(self) -> None:
        self.model: str | None = None  # the class of the latest outermost module
        self._paths = WeakIdKeyDictionary()
        self.tensors = WeakIdKeyDictionary()
        self.weights = WeakIdKeyDictionary()  # parameters and buffers

    def learn(self, model: Any, prefix: str = "") -> None:
        for path, module in model.named_modules(prefix=prefix):
            self._paths[module] = path
        for path, tensor in (*model.named_parameters(prefix), *model.named_buffers(prefix)):
            self.tensors[tensor] = self.weights[tensor] = path

    def skip(self, container: Any) -> None:
        """For a module that only holds the model's parts, and has no place in their paths."""
        self._paths[container] = ""

    def learn_call(self, function: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> None:
        """Names tensors by their parameters, and those of `batch={"ids": ...}` by their keys."""
        code = getattr(function, "__code__", None)
        names = code.co_varnames[hasattr(function, "__self__") : code.co_argcount] if code else ()
        self._learn_argument(dict(zip(names, args, strict=False)) | kwargs, "x")

    def _learn_argument(self, value: Any, name: str) -> None:
        if isinstance(value, torch.Tensor):
            self.tensors.setdefault(value, name)
        elif isinstance(value, (list, tuple)):
            for item in value:
                self._learn_argument(item, name)
        elif hasattr(type(value), "items"):
            for key, item in value.items():
                self._learn_argument(item, str(key))

    def module_path(self, frames: Iterable[FrameType]) -> str | None:
        """Of the innermost module that is being called. The outermost is taken for the model."""
        calls = [frame.f_locals for frame in frames if frame.f_code is _CALL]
        self.model = type(calls[-1]["self"]).__name__ if calls else self.model
        if calls and calls[-1]["self"] not in self._paths:
            model = calls[-1]["self"]
            self.learn(model)
            self.learn_call(model.forward, calls[-1]["args"], calls[-1]["kwargs"])
        return (
            next((self._paths[call["self"]] for call in calls if call["self"] in self._paths), None) or None
        )
