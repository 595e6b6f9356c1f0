"""The names that a model gives to its modules and weights."""

from __future__ import annotations

from collections.abc import Iterable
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

    def learn_arguments(self, value: Any, name: str) -> None:
        """Names the tensors of `batch={"ids": ...}` by their keys."""
        if isinstance(value, torch.Tensor):
            self.tensors.setdefault(value, name)
        elif isinstance(value, (list, tuple)):
            for item in value:
                self.learn_arguments(item, name)
        elif hasattr(type(value), "items"):
            for key, item in value.items():
                self.learn_arguments(item, str(key))

    def module_path(self, frames: Iterable[FrameType]) -> str | None:
        """Of the innermost module that is being called. The outermost is taken for the model."""
        calls = [frame.f_locals for frame in frames if frame.f_code is _CALL]
        self.model = type(calls[-1]["self"]).__name__ if calls else self.model
        if calls and calls[-1]["self"] not in self._paths:
            model = calls[-1]["self"]
            self.learn(model)
            code = getattr(model.forward, "__code__", None)
            names = code.co_varnames[1 : code.co_argcount] if code else ()
            self.learn_arguments(dict(zip(names, calls[-1]["args"], strict=False)) | calls[-1]["kwargs"], "x")
        return (
            next((self._paths[call["self"]] for call in calls if call["self"] in self._paths), None) or None
        )
