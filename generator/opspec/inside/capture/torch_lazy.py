"""Records ops on XLA tensors. They pile up until a result is needed; what is then computed is one program.

In a dry run a tensor that the script moves to XLA stays on the CPU, and is only marked as moved.
"""

from __future__ import annotations

import atexit
import itertools
import os
import re
import sys
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import torch
from torch.utils.weak import WeakIdKeyDictionary

from ..record import places, torch_effects, torch_inputs
from ..record.listing import VALUE, Input, Step
from ..record.torch_calls import Call, Recorder
from ..record.torch_effects import tensors_in
from .journal import Entered, Program, Route
from .session import Session
from .torch_shardings import Shardings

_DOWNLOADS = {"cpu", *torch_effects.READERS, *torch_effects.EXPORTERS}
_UPLOADS = {"tensor", "as_tensor", "asarray", "to"}
# How a script makes its data on the device. Another device would draw other numbers, so these are inputs.
_DRAWS = re.compile(r"rand(?:n|int|perm)?(?:_like)?|(?:\w+_)?(?:normal|uniform)_")
_DEPTH_OF_A_CHECK = 5  # frames from here to the caller of an op


class LazyOps(Recorder):
    def __init__(
        self, session: Session, values: torch_inputs.Values, on_first_op: Callable[[], None]
    ) -> None:
        super().__init__(values)
        self.options: dict[str, Any] = {}
        self.shardings = Shardings()
        self._session, self._on_first_op = session, on_first_op
        self._started = False
        self._moved, self._drawn = WeakIdKeyDictionary(), WeakIdKeyDictionary()
        self._sources: dict[int, Any] = {}  # the tensor behind each input; it is saved only for what is new
        self._latest: Program | None = None
        self._programs: dict[Any, Program] = {}
        self._traced: set[Any] = set()  # the ops that have been traced without a crash
        self._attempt: Program | None = None
        self._is_attempting = False
        self._journaled = 0, 0  # of the listing: so many steps, and the values up to this number
        self._backward: Program | None = None  # whose backward pass has been traced, and not yet computed

    def start(self) -> None:
        if not self._started and not torch.compiler.is_compiling():
            self._started = True
            self.__enter__()
            atexit.register(self._at_exit)

    def _at_exit(self) -> None:
        """A script that never asks for a result has still said what it would compile."""
        if not self._programs:
            self.compute(None, lambda: None)

    def holds(self, tensor: Any) -> bool:
        return bool(tensor.is_xla or tensor in self._moved)

    def mark_moved(self, result: Any) -> None:
        if self._session.is_dry:
            self._moved.update(dict.fromkeys(tensors_in(result), True))

    def describe(self, program: Program) -> Program:
        """Adds what the script has said of the device."""
        device = self._session.absent_card or os.environ.get("PJRT_DEVICE", "cpu")
        options = program.options | self.options
        return replace(program, device=device.lower(), options=options, mesh=self.shardings.mesh)

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        call = Call(function, args, kwargs or {})
        if call.name == "__set__":
            self._share(call.taken)
        is_backward = call.name == "backward" or function is torch.autograd.grad
        if call.is_query and not is_backward:
            return call.run()
        held, destination = [tensor for tensor in call.taken if self.holds(tensor)], self._destination(call)
        if not held and destination != "xla":
            return call.run()
        self._on_first_op()
        if is_backward:
            return self._run_backward(call)
        if self._is_download(call, destination):
            result = self.compute(held, call.run)
            return result.clone() if any(result is tensor for tensor in held) else result
        if self._session.is_dry:
            call = _on_cpu(call)
        if _DRAWS.fullmatch(call.name) or (call.name in _UPLOADS and not held):
            result = call.run()
            result = result.clone() if call.name == "to" and result is call.args[0] else result
            self.forget(tensors_in(result))
            self._drawn.update(dict.fromkeys(tensors_in(result), True))
        else:
            result = self._trace(call)
        self.mark_moved(result)
        return result

    def compute(self, tensors: list[Any] | None, run: Callable[[], Any]) -> Any:
        """Around whatever makes XLA compute these tensors, or with None all of them."""
        program = None
        with self._session.guarded("ops on XLA tensors"), torch._C.DisableTorchFunction():
            wanted = list(self.numbers) if tensors is None else [t for t in tensors if t in self.numbers]
            program = self._publish([self.numbers[tensor] for tensor in wanted])
            # A loss that is printed may still be differentiated, and then its ops are needed.
            self.forget([tensor for tensor in wanted if tensors is None or not tensor.requires_grad])
            self._keep_only_pending()
        # A pending backward pass is likelier to fail than the optimizer's ops after it. With nothing
        # pending, this waits for the program before.
        self._latest = self._backward or program or self._latest
        self._backward = self._backward if tensors else None
        if not self._latest:
            return run()
        with self._session.inside(self._latest):
            return run()

    def forget(self, tensors: list[Any]) -> None:
        """At their next use they are inputs."""
        for tensor in tensors:
            self.numbers.pop(tensor, None)

    def keep_values(self, tensor: Any, number: int) -> None:
        self._sources[number] = tensor

    def before(self, call: Call, step: Step) -> None:
        """torch_xla can crash while it traces an op, so the first of each kind is journaled beforehand."""
        kind = VALUE.sub("", step.code), *((tensor.shape, tensor.dtype) for tensor in call.taken)
        if not step.code or kind in self._traced:
            return
        self._traced.add(kind)
        if not self._attempt:
            self._attempt = self._new_program(listing=self._session.new_file(), is_attempt=True)
            self._session.publish(self._attempt)
        steps, count = self._journaled
        step = replace(step)
        results = [f"${number}" for number in self.give_result(step)]
        inputs = {
            n: self._filled(n) for n in range(count, self.listing.count + 1) if n in self.listing.inputs
        }
        news = replace(
            self.listing, inputs=inputs, steps=[*self.listing.steps[steps:], step], results=results
        )
        with open(self._attempt.listing, "a") as file:
            file.write(news.to_json() + "\n")
        self._journaled = len(self.listing.steps), self.listing.count + 1
        self._session.tell(Entered(os.getpid(), self._attempt.id))
        self._is_attempting = True

    def _trace(self, call: Call) -> Any:
        self._is_attempting = False
        try:
            return self.record(call)
        except Exception as error:
            with self._session.guarded("ops on XLA tensors"):
                if self.raised and (step := self.raised[1]).code:
                    results = self.give_result(step)
                    self.listing.steps.append(step)
                    program = self._publish(results)
                    self.listing.steps.pop()
                    if program:
                        self._session.blame(error, program)
            raise
        finally:
            self.raised = None  # its traceback would keep tensors pending
            if self._is_attempting:
                self._session.tell(Entered(os.getpid(), None))

    def _run_backward(self, call: Call) -> Any:
        outputs = [self.numbers[tensor] for tensor in tensors_in(call.args[:1]) if tensor in self.numbers]
        with self._session.guarded("a backward pass on XLA tensors"):
            self._backward = self._publish(outputs, grad=True)
        if not self._backward:
            return call.run()
        with self._session.inside(self._backward):
            return call.run()

    def _publish(self, numbers: list[int], grad: bool = False) -> Program | None:
        listing = self.listing.leading_to(numbers).without_idle_inputs()
        if not listing.steps:
            return None
        sources = {number: self._sources[number] for number in listing.inputs}

        def publish() -> None:
            inputs = {n: self._with_values(listing.inputs[n], source) for n, source in sources.items()}
            self._session.publish(program, replace(listing, inputs=inputs))

        key = listing.outline(), grad
        is_new = key not in self._programs
        program = self._programs[key] = self._programs.get(key) or self._new_program(grad=grad)
        if is_new:
            publish()
        self._session.use(program, None if is_new else publish)
        return program

    def _new_program(self, **facts: Any) -> Program:
        name = self.names.model or os.path.splitext(os.path.basename(sys.argv[0]))[0]
        return self.describe(Program(name, "torch", Route.LAZY, stood_in=self._session.is_dry, **facts))

    def _filled(self, number: int) -> Input:
        return self._with_values(self.listing.inputs[number], self._sources[number])

    def _with_values(self, item: Input, tensor: Any) -> Input:
        item.entry.update(self.shardings.of(tensor))
        if not item.file:
            with torch._C.DisableTorchFunction():
                self.values.save(tensor.cpu() if tensor in self._drawn else tensor, item)
        return item

    def _keep_only_pending(self) -> None:
        pending = [number for number in self.numbers.values() if number not in self.listing.inputs]
        inputs, self.listing = self.listing.inputs, self.listing.leading_to(pending)
        idle = inputs.keys() - self.listing.inputs.keys()
        self.forget([tensor for tensor, number in self.numbers.items() if number in idle])
        self._sources = {number: self._sources[number] for number in self.listing.inputs}
        self._attempt, self._journaled = None, (0, 0)
        if not pending:
            self.listing.left_out, self.listing.reads_values, self.names.model = [], False, None

    def _is_download(self, call: Call, destination: str | None) -> bool:
        """Whether the call takes results off the device, or is part of a check on them."""
        frames = itertools.islice(places.stack(sys._getframe()), _DEPTH_OF_A_CHECK)
        if call.name in _DOWNLOADS or any("/torch/testing/" in frame.f_code.co_filename for frame in frames):
            return True
        if self._session.is_dry:  # there x.device is the CPU, so only the word surely means it
            return any(isinstance(arg, str) and arg == "cpu" for arg in (*call.args, *call.kwargs.values()))
        return destination not in (None, "xla")

    def _share(self, tensors: list[Any]) -> None:
        """For `parameter.data = tensor`, which is how Module.to changes a parameter."""
        for table in (self.numbers, self._moved) if len(tensors) == 2 else ():
            table.pop(tensors[0], None)
            if tensors[1] in table:
                table[tensors[0]] = table[tensors[1]]

    def _destination(self, call: Call) -> str | None:
        """The kind of device that the call puts its result on, if it names one."""
        named = [call.kwargs.get("device"), *(call.args[1:2] if call.name == "to" else ())]
        for place in [*named, *(call.args[:1] if call.name == "copy_" else ())]:
            if isinstance(place, torch.Tensor):
                return "xla" if self.holds(place) else str(place.device.type)
            if isinstance(place, (str, torch.device)):
                return str(torch.device(place).type)
        return None


def _on_cpu(call: Call) -> Call:
    def cpu(value: Any) -> Any:
        is_xla = isinstance(value, (str, torch.device)) and str(value).partition(":")[0] == "xla"
        return torch.device("cpu") if is_xla else value

    args, kwargs = tuple(map(cpu, call.args)), {name: cpu(value) for name, value in call.kwargs.items()}
    return Call(call.function, args, kwargs)
