"""Runs a model on the CPU, and writes down each torch call as a line of Python, with its tensors."""

import json
import os
from typing import Any

import torch
from torch.overrides import TorchFunctionMode, resolve_name
from torch.utils._pytree import tree_leaves

from .torch_modules import describe

_OPERATORS = {"add": "+", "sub": "-", "mul": "*", "truediv": "/", "div": "/", "matmul": "@", "pow": "**"}


class _Recorder(TorchFunctionMode):  # type: ignore[misc]
    def __init__(self, folder: str) -> None:
        super().__init__()
        self.folder, self.stack = folder, list[int]()
        self.steps: list[dict[str, Any]] = []
        self.tensors: dict[str, dict[str, Any]] = {}
        self.names: dict[int, str] = {}
        self.alive: list[Any] = []  # so that no id is used twice

    def name(self, tensor: Any, new: bool = False) -> str:
        if new or id(tensor) not in self.names:
            self.alive.append(tensor)
            self.names[id(tensor)] = f"t{len(self.alive)}"
        return self.names[id(tensor)]

    def save(self, tensor: Any) -> str:
        """At its first use, before anything can write to it."""
        if (name := self.name(tensor)) not in self.tensors:
            path = os.path.join(self.folder, f"{name}.pt")
            torch.save(tensor.detach().clone(memory_format=torch.contiguous_format), path)
            whole = not (tensor.is_floating_point() or tensor.is_complex() or tensor.dtype == torch.bool)
            order = sorted(range(tensor.dim()), key=lambda axis: -tensor.stride(axis))
            self.tensors[name] = {
                "shape": list(tensor.shape),
                "dtype": str(tensor.dtype).removeprefix("torch."),
                "path": path,
                "layout": None if tensor.is_contiguous() or 0 in tensor.stride() else order,
                "range": [int(tensor.min()), int(tensor.max()) + 1] if whole and tensor.numel() else None,
            }
        return name

    def source(self, value: Any, near: str) -> str:
        if torch.is_tensor(value):
            return self.save(value)
        if isinstance(value, (list, tuple)):
            items = ", ".join(self.source(item, near) for item in value)
            return f"[{items}]" if isinstance(value, list) else f"({items}{',' * (len(value) == 1)})"
        if isinstance(value, torch.device):
            return f"{near}.device"
        if isinstance(value, float) and (value != value or abs(value) == float("inf")):
            return f'float("{value}")'
        if isinstance(value, slice):
            return f"slice{self.source((value.start, value.stop, value.step), near)}"
        if isinstance(value, str):
            return json.dumps(value)
        return "..." if value is ... else repr(value)

    def index(self, value: Any, near: str) -> str:
        def one(item: Any) -> str:
            if not isinstance(item, slice):
                return self.source(item, near)
            parts = [
                "" if part is None else self.source(part, near) for part in (item.start, item.stop, item.step)
            ]
            return ":".join(parts).removesuffix(":") if not parts[2] else ":".join(parts)

        return ", ".join(map(one, value)) if isinstance(value, tuple) and len(value) > 1 else one(value)

    def expression(self, function: Any, args: Any, kwargs: dict[str, Any], near: str) -> str:
        name = resolve_name(function) or f"{function.__module__}.{function.__name__}"
        name = name.replace("torch.nn.functional.", "F.").replace("torch.functional.", "torch.")
        owner, _, method = name.removesuffix(".__get__").rpartition(".")
        if method in ("__getitem__", "__setitem__"):
            target = f"{self.source(args[0], near)}[{self.index(args[1], near)}]"
            return target if method == "__getitem__" else f"{target} = {self.source(args[2], near)}"
        parts = [self.source(arg, near) for arg in args]
        parts += [f"{key}={self.source(value, near)}" for key, value in kwargs.items() if value is not None]
        if owner != "torch.Tensor":
            return f"{name}({', '.join(parts)})"
        if name.endswith(".__get__"):
            return f"{parts[0]}.{method}"
        if (sign := _OPERATORS.get(method.strip("_") if method[0] == "_" else method)) and len(parts) == 2:
            return f"{parts[0]} {sign} {parts[1]}"
        return f"{parts[0]}.{method}({', '.join(parts[1:])})"

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        taken = [leaf for leaf in tree_leaves((args, kwargs)) if torch.is_tensor(leaf)]
        is_query = getattr(function, "__name__", "") in ("size", "dim", "numel", "is_contiguous", "stride")
        if not taken or is_query:  # what is made from nothing is captured where it is used
            return function(*args, **kwargs)
        expression = self.expression(function, args, kwargs, self.save(taken[0]))
        reads, versions = [self.name(tensor) for tensor in taken], [tensor._version for tensor in taken]
        result = function(*args, **kwargs)
        given = [args[0]] if function.__name__ == "__setitem__" else tree_leaves(result)
        untouched = versions == [tensor._version for tensor in taken]
        if not any(map(torch.is_tensor, given)) or (untouched and any(result is tensor for tensor in taken)):
            return result
        writes = [self.name(leaf, new=True) if torch.is_tensor(leaf) else "_" for leaf in given]
        if function.__name__ == "__setitem__":
            line = f"{expression}\n{writes[0]} = {reads[0]}"
        else:
            comma = "," * (len(writes) == 1 and not torch.is_tensor(result))
            line = f"{', '.join(writes)}{comma} = {expression}"
        self.steps.append(
            {"line": line, "reads": reads, "writes": writes, "call": self.stack[-1] if self.stack else None}
        )
        return result


def record(variables: dict[str, Any], function: str, names: list[str], folder: str) -> dict[str, Any]:
    """The steps, their tensors, and each call of a submodule with the steps that it spans."""
    recorder, calls = _Recorder(folder), list[dict[str, Any]]()

    def enter(path: str, module: Any, args: Any, kwargs: Any) -> None:
        plain = all(map(torch.is_tensor, args)) and not kwargs
        inputs = [recorder.name(arg) for arg in args] if plain else None
        recorder.stack.append(len(calls))
        calls.append({"path": path, "start": len(recorder.steps), "inputs": inputs, "module": module})

    def leave(*_: Any) -> None:
        calls[recorder.stack.pop()]["end"] = len(recorder.steps)

    for path, module in (
        variables["op"].named_modules() if isinstance(variables["op"], torch.nn.Module) else ()
    ):
        module.register_forward_pre_hook(lambda *given, path=path: enter(path, *given), with_kwargs=True)
        module.register_forward_hook(leave)
    with torch.no_grad(), recorder:
        variables[function](*(variables[name] for name in names))
    for n, call in enumerate(calls):
        module = call.pop("module")
        if type(module).__module__.startswith("torch.nn.") and not list(module.children()):
            call["layer"], call["weights"] = describe(module), os.path.join(folder, f"weights{n}.pt")
            torch.save(module.state_dict(), call["weights"])
    return {"steps": recorder.steps, "tensors": recorder.tensors, "calls": calls}
