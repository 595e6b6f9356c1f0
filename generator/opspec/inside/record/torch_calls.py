"""Writes down each torch call as it runs."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils.weak import WeakIdKeyDictionary

from . import places, torch_effects, torch_inputs
from .listing import Listing, Step, Unwritable, numbers_in
from .torch_arguments import Value
from .torch_effects import tensors_in
from .torch_modules import Names
from .torch_spelling import name_of, spell

# They compute nothing, and must not make inputs of the tensors that they are asked about.
_QUERIES = {
    "size", "dim", "numel", "stride", "is_contiguous", "is_floating_point", "is_complex", "element_size",
    "data_ptr", "__len__", "__hash__", "requires_grad_", "__set__", "__deepcopy__", "register_hook",
    "retain_grad", "backward", "_set_grad_enabled", "_has_compatible_shallow_copy_type", "untyped_storage",
}  # fmt: skip
_VIEW_PROPERTIES = {"T", "mT", "H", "mH", "real", "imag", "data"}  # all other properties are queries


@dataclass
class Call:
    function: Any
    args: Sequence[Any]
    kwargs: dict[str, Any]

    def __post_init__(self) -> None:
        self.name = name_of(self.function)
        self.taken = tensors_in([self.args, self.kwargs])

    @property
    def is_query(self) -> bool:
        is_property = getattr(self.function, "__name__", "") == "__get__"
        return self.name not in _VIEW_PROPERTIES if is_property else self.name in _QUERIES

    def run(self) -> Any:
        return self.function(*self.args, **self.kwargs)


def uncompiled() -> contextlib.AbstractContextManager[Any]:
    """Within it a function under torch.compile runs op by op, so that a recorder sees them."""
    has_compiler = "torch._dynamo" in sys.modules  # its import takes seconds
    return torch.compiler.set_stance("force_eager") if has_compiler else contextlib.nullcontext()


class Recorder(TorchFunctionMode):  # type: ignore[misc]
    """While it is entered, it adds a step to `listing` for each call. It keeps no result alive."""

    def __init__(self, values: torch_inputs.Values, script: str | None = None) -> None:
        super().__init__()
        self.listing, self.names = Listing(), Names()
        self.numbers = WeakIdKeyDictionary()  # of the value that each tensor has now
        self.raised: tuple[BaseException, Step] | None = None  # by the latest call that raised
        self.values, self._script = values, script

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if torch.compiler.is_compiling():  # Dynamo traces through modes, and must find nothing in this one
            return function(*args, **kwargs or {})
        call = Call(function, args, kwargs or {})
        return call.run() if call.is_query else self.record(call)

    def record(self, call: Call) -> Any:
        frames = list(places.stack(sys._getframe()))
        step = Step("", module=self.names.module_path(frames))
        step.source = places.source_of(((f.f_code.co_filename, f.f_lineno) for f in frames), self._script)
        del frames  # they would keep the model's intermediate results alive
        # Not only Unwritable: a tensor inside vmap, say, raises when it is read. The call must run anyway.
        with contextlib.suppress(Exception):
            step.code = self._spell(call)
        self.before(call, step)
        versions = [torch_inputs.version(tensor) for tensor in call.taken]
        try:
            result = call.run()
        except Exception as error:
            self.raised = error, step
            raise
        changed = [t for t, old in zip(call.taken, versions, strict=True) if torch_inputs.version(t) != old]
        self._add(step, call, result, changed or torch_effects.written_by(call.name, call.args, call.kwargs))
        return result

    def before(self, call: Call, step: Step) -> None:
        """For subclasses: the call is about to run."""

    def number_of(self, tensor: Any) -> int:
        """A tensor that no step has made is an input."""
        if tensor not in self.numbers:
            item = torch_inputs.describe(tensor, self.names.tensors.get(tensor, "x"))
            item.is_weight |= tensor in self.names.weights
            self.numbers[tensor] = self.listing.add_input(item)
            self.keep_values(tensor, self.numbers[tensor])
        return int(self.numbers[tensor])

    def keep_values(self, tensor: Any, number: int) -> None:
        """At the input's first use, before anything can write to it."""
        self.values.save(tensor, self.listing.inputs[number])

    def finish(self, results: list[Any]) -> Listing:
        for tensor in results:
            with contextlib.suppress(Unwritable):
                self.listing.results.append(f"${self.number_of(tensor)}")
        return self.listing

    def finish_after(self, error: BaseException) -> Listing | None:
        """The listing that ends in the call that raised this error, if a call did."""
        if not self.raised or self.raised[0] is not error or not self.raised[1].code:
            return None
        self.listing.steps.append(step := self.raised[1])
        self.listing.results = [f"${number}" for number in self.give_result(step)]
        return self.listing

    def give_result(self, step: Step) -> list[int]:
        """For a step that has not run: the values that stand for its outcome."""
        if "] = " in step.code:
            step.changes = numbers_in(step.code)[:1]
            return step.changes
        step.writes = [self.listing.new_value()]
        return step.writes

    def _spell(self, call: Call, cast: Any = None) -> str:
        def swap(value: Any) -> Any:
            if isinstance(value, torch.Tensor):
                flows = value.requires_grad and torch.is_grad_enabled()
                code = f"${'' if flows else 'd'}{self.number_of(value)}"
                is_cast = cast and torch_effects.is_castable(value) and value.dtype != cast
                return Value(f"{code}.to({cast})" if is_cast else code)
            if isinstance(value, slice):
                return slice(swap(value.start), swap(value.stop), swap(value.step))
            if isinstance(value, (list, tuple)):
                return (list if isinstance(value, list) else tuple)(map(swap, value))
            return value

        kwargs = {name: swap(value) for name, value in call.kwargs.items()}
        return spell(call.function, swap(call.args), kwargs, self.listing.imports)

    def _add(self, step: Step, call: Call, result: Any, changed: list[Any]) -> None:
        given = tensors_in(result)
        self.listing.reads_values |= torch_effects.depends_on_values(call.name, call.args, call.kwargs)
        is_same = len(given) == 1 and any(given[0] is tensor for tensor in call.taken)  # as x.contiguous()
        if not changed and (is_same or not given) and call.name not in torch_effects.READERS:
            return
        items = list(result) if isinstance(result, (list, tuple)) and given else [result]
        if not step.code or len(given) > sum(isinstance(item, torch.Tensor) for item in items):
            self.listing.left_out += [call.name] if call.taken else []
            for tensor in changed:
                self.numbers.pop(tensor, None)
            return
        if call.taken and torch.is_autocast_enabled(call.taken[0].device.type.replace("meta", "cpu")):
            cast = not changed and torch_effects.autocast_dtype(call.name, call.taken, result, call.kwargs)
            step.code = self._spell(call, cast)
        step.changes = [self.numbers[tensor] for tensor in changed]
        step.is_view = bool(changed) or any(tensor._is_view() or tensor.is_inference() for tensor in given)
        step.is_view |= call.name in ("detach", "data")
        step.unpacks = items[0] is not result
        step.writes = [] if result is None else [self.listing.new_value() for _ in items]
        for number, item in zip(step.writes, items, strict=False):
            if isinstance(item, torch.Tensor):
                self.numbers[item] = number
        self.listing.steps.append(step)
