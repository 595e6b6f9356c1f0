"""A graph of torch.compile as a listing. Nothing is run: Dynamo has left an example of each value."""

from __future__ import annotations

import operator
import re
from collections.abc import Sequence
from typing import Any

import torch
from torch.fx.node import map_arg

from . import torch_effects, torch_transforms
from .listing import Input, Listing, Step, Unwritable
from .torch_arguments import Value
from .torch_effects import tensors_in
from .torch_inputs import describe, example
from .torch_nodes import argument_name, example_of, is_python_float, module_path, source_line
from .torch_spelling import SIGNS, binary, name_of, source, spell, spell_method

_DIM_NAMES = "NMKLJIHGDCBA"
_SILENT = {"_log_api_usage_once", "_set_grad_enabled", "_enter_autocast", "_exit_autocast"}
_SILENT |= {"lazy_load_decompositions", "_saved_tensors_hooks_disable", "_saved_tensors_hooks_enable"}
# Ops that only call a subgraph, with how many of their arguments are not the subgraph's.
_WRAPPERS = {"wrap": 1, "tag_activation_checkpoint": 1, "wrap_activation_checkpoint": 1, "invoke_subgraph": 2}


class GraphWriter:
    def __init__(self, module: Any) -> None:
        self.listing = Listing()
        self.arguments: dict[int, int] = {}  # the input that each of the graph's arguments is, by position
        self.constants: dict[int, Any] = {}  # the tensor behind each other input
        # What may change from call to call: a dim, or the number of a scalar input; and Dynamo's name for it.
        self.symbols: dict[str, str] = {}
        self._placeholders = [node for node in module.graph.nodes if node.op == "placeholder"]
        # Dynamo passes these as tensors, and says so only until the backend returns.
        self._floats = set(filter(is_python_float, self._placeholders))
        self._dims: dict[str, str] = {}
        self._known: dict[Any, Any] = {}
        self._grad = torch.is_grad_enabled()
        self._autocast = [any(map(torch.is_autocast_enabled, ("cpu", "cuda", "xla")))]
        self._take_inputs()
        results = _values_in(self._inline(module, None, self.listing.steps))
        tensors = [value.code for value in results if value.is_tensor]
        self.listing.results = (
            tensors or [f"${number}" for step in self.listing.steps for number in step.writes][-1:]
        )
        torch_transforms.enclose(self.listing)

    def sizes(self, inputs: Sequence[Any]) -> dict[str, Any]:
        """Each size and Python number of a call, by Dynamo's name for it."""
        found = {}
        for node, value in zip(self._placeholders, inputs, strict=True):
            name = argument_name(node)
            if not torch.is_tensor(value):
                found[name] = example(value) if isinstance(value, torch.SymInt) else value
            elif node in self._floats:
                found[name] = value.item()
            else:
                found |= {f"{name}.size()[{axis}]": size for axis, size in enumerate(value.shape)}
        return found

    def _take_inputs(self) -> None:
        measures: dict[str, str] = {}  # the code for each size and stride
        for position, node in enumerate(self._placeholders):
            value, name = example_of(node), argument_name(node)
            if torch.is_tensor(value) and node not in self._floats:
                item = describe(value, name)
                item.is_weight = bool(re.search(r"\._(?:parameters|buffers)\b", name))
                item.entry["shape"] = [
                    self._dim(size, f"{name}.size()[{n}]") for n, size in enumerate(value.shape)
                ]
                number = self.arguments[position] = self.listing.add_input(item)
                self._known[node] = Value(f"${number}")
                for axis in range(value.dim()):
                    measures |= {
                        f"{name}.{what}()[{axis}]": f"${number}.{what}({axis})" for what in ("size", "stride")
                    }
        for position, node in enumerate(self._placeholders):
            name = argument_name(node)
            if name in measures or name.endswith(".storage_offset()"):
                self._known[node] = Value(measures.get(name, "0"), is_tensor=False)
            elif node not in self._known:
                number = self.arguments[position] = self.listing.add_input(Input(name, {"scalar": 0}))
                self._known[node], self.symbols[str(number)] = Value(f"${number}", is_tensor=False), name

    def _dim(self, size: Any, origin: str) -> int | str:
        if isinstance(size, int) or size.node.expr.is_number:
            return example(size)
        if (key := str(size.node.expr)) not in self._dims:
            rounds, letter = divmod(len(self._dims), len(_DIM_NAMES))
            self._dims[key] = _DIM_NAMES[letter] + str(rounds or "")
            self.symbols[self._dims[key]] = origin
        return self._dims[key]

    def _inline(self, module: Any, arguments: Sequence[Any] | None, steps: list[Step]) -> Any:
        if arguments is not None:
            placeholders = [node for node in module.graph.nodes if node.op == "placeholder"]
            self._known.update(zip(placeholders, arguments, strict=True))
        for node in module.graph.nodes:
            if node.op == "output":
                return map_arg(node.args[0], self._known.get)
            if node.op == "get_attr":
                self._known[node] = self._attribute(operator.attrgetter(node.target)(module), node.target)
            elif node.op != "placeholder":
                self._known[node] = self._call(node, steps)
        return None

    def _attribute(self, value: Any, name: str) -> Any:
        if not torch.is_tensor(value):
            return value
        number = self.listing.add_input(describe(value, name))
        self.constants[number] = value
        return Value(f"${number}")

    def _call(self, node: Any, steps: list[Step]) -> Any:
        name = node.target if isinstance(node.target, str) else name_of(node.target)
        args = map_arg(node.args, self._known.get)
        if name in _SILENT:
            self._change_mode(name, args)
            return None
        if name == "getitem" and isinstance(args[0], (tuple, list)) and not _values_in(args[1]):
            return args[0][args[1]]
        if name == "getattr" and isinstance(args[0], tuple):  # a field of a named tuple
            return args[0][type(example_of(node.args[0])).__match_args__.index(args[1])]
        if name == "item" and not args[0].is_tensor:  # Dynamo passes a Python float as a tensor
            return args[0]
        if name in _WRAPPERS:
            return self._inline(args[0], args[_WRAPPERS[name] :], steps)
        if name == "autograd_function_apply":
            self.listing.left_out.append("the backward method of an autograd.Function")
            return self._inline(args[0], [None, *args[2:]], steps)[0]
        try:
            step = Step(self._code(node, name, steps), module=module_path(node), source=source_line(node))
        except Unwritable:
            self.listing.left_out.append(name)
            return self._as_inputs(example_of(node), name)
        steps.append(step)
        result = example_of(node)
        step.unpacks = isinstance(result, (tuple, list)) and bool(result)
        if name == "setitem" or (result is None and not node.users):
            return None
        step.writes = [self.listing.new_value() for _ in (result if step.unpacks else [result])]
        pairs = zip(step.writes, result if step.unpacks else [result], strict=True)
        values = tuple(Value(f"${number}", torch.is_tensor(item)) for number, item in pairs)
        return values if step.unpacks else values[0]

    def _change_mode(self, name: str, args: Sequence[Any]) -> None:
        if name == "_set_grad_enabled":
            self._grad = args[0]
        elif name == "_enter_autocast":
            self._autocast.append(args[2] if len(args) > 2 else True)
        elif name == "_exit_autocast" and len(self._autocast) > 1:
            self._autocast.pop()

    def _code(self, node: Any, name: str, steps: list[Step]) -> str:
        examples, keywords = map_arg((node.args, node.kwargs), example_of)
        self.listing.reads_values |= torch_effects.depends_on_values(name, examples, keywords)
        taken, cast = tensors_in([examples, keywords]), None
        if self._autocast[-1] and taken and not torch_effects.written_by(name, examples, keywords):
            cast = torch_effects.autocast_dtype(name, taken, example_of(node), keywords)

        def operand(argument: Any) -> Any:
            value, tensor = self._known[argument], example_of(argument)
            if isinstance(value, torch.fx.GraphModule):
                return self._define(value, steps)
            if not isinstance(value, Value) or not value.is_tensor or not torch.is_tensor(tensor):
                return value
            code = value.code if self._grad and tensor.requires_grad else value.code.replace("$", "$d")
            is_cast = cast and torch_effects.is_castable(tensor) and tensor.dtype != cast
            return Value(f"{code}.to({cast})" if is_cast else code)

        args, kwargs = map_arg((node.args, node.kwargs), operand)
        if node.op == "call_module":
            raise Unwritable(name)
        if node.op == "call_method":
            return spell_method(name, args, dict(kwargs))
        if node.target is getattr:
            return f"{source(args[0])}.{args[1]}"
        if getattr(node.target, "__module__", "") == "_operator":
            return _operator(name.rstrip("_"), args, self.listing.imports)
        return spell(node.target, args, dict(kwargs), self.listing.imports)

    def _define(self, module: Any, steps: list[Step]) -> Value:
        """A subgraph, such as a branch of torch.cond, as a function."""
        name, body = self.listing.new_value(), list[Step]()
        placeholders = [node for node in module.graph.nodes if node.op == "placeholder"]
        values = [
            Value(f"${self.listing.new_value()}", torch.is_tensor(example_of(node))) for node in placeholders
        ]
        body.append(Step(f"return {source(self._inline(module, values, body))}"))
        steps.append(Step(f"def ${name}({', '.join(value.code for value in values)}):", body=body))
        return Value(f"${name}", is_tensor=False)

    def _as_inputs(self, result: Any, name: str) -> Any:
        if isinstance(result, (tuple, list)):
            return tuple(self._as_inputs(item, name) for item in result)
        return (
            Value(f"${self.listing.add_input(describe(result, name))}") if torch.is_tensor(result) else None
        )


def _operator(name: str, args: Sequence[Any], imports: list[str]) -> str:
    if name in SIGNS:
        return binary(args[0], SIGNS[name], args[1])
    if name[0] == "i" and name[1:] in SIGNS:  # as `x += y`
        if not (isinstance(args[0], Value) and args[0].is_tensor):
            return binary(args[0], SIGNS[name[1:]], args[1])
        method = {"iadd": "add_", "isub": "sub_", "imul": "mul_", "itruediv": "div_"}.get(name, f"__{name}__")
        return spell_method(method, args, {})
    if name in ("abs", "not"):
        return f"{name}({source(args[0])})"
    return spell_method(f"__{name}__", args, {})


def _values_in(value: Any) -> list[Value]:
    if isinstance(value, (tuple, list)):
        return [inner for item in value for inner in _values_in(item)]
    return [value] if isinstance(value, Value) else []
