"""Records ops on XLA tensors. What is computed when a result is needed is one program."""

from __future__ import annotations

import atexit
import os
import re
import sys
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import torch
from torch.utils.weak import WeakIdKeyDictionary

from ..record import torch_inputs
from ..record.listing import VALUE, Input, Step
from ..record.torch_calls import Call, Recorder
from ..record.torch_effects import tensors_in
from .journal import Entered, Program, Route
from .session import Session, current_test
from .torch_moves import Moves, on_cpu
from .torch_routine import Routine
from .torch_shardings import Shardings

_UPLOADS = {"tensor", "as_tensor", "asarray", "to"}
# How a script makes its data on the device. Another device would draw other numbers, so these are inputs.
_DRAWS = re.compile(r"rand(?:n|int|perm)?(?:_like)?|(?:\w+_)?(?:normal|uniform)_")


class LazyOps(Recorder):
    def __init__(
        self, session: Session, values: torch_inputs.Values, on_first_op: Callable[[], None]
    ) -> None:
        super().__init__(values)
        self.options: dict[str, Any] = {}
        self.shardings, self.moves = Shardings(), Moves(session)
        self._session, self._on_first_op = session, on_first_op
        self._started = False
        self._drawn = WeakIdKeyDictionary()
        self._sources: dict[int, Any] = {}  # the tensor behind each input; it is saved only for what is new
        self._latest: Program | None = None
        self._routine, self._is_watched = Routine(), True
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

    def describe(self, program: Program) -> Program:
        """Adds what the script has said of the device."""
        device = self._session.absent_card or os.environ.get("PJRT_DEVICE", "cpu")
        options = program.options | self.options
        return replace(program, device=device.lower(), options=options, mesh=self.shardings.mesh)

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if self._routine.covers(function, args):
            return function(*args, **kwargs or {})
        call = Call(function, args, kwargs or {})
        if call.name == "__set__":
            self._share(call.taken)
        is_backward = call.name == "backward" or function is torch.autograd.grad
        if call.is_query and not is_backward:
            return call.run()
        held = [tensor for tensor in call.taken if self.moves.holds(tensor)]
        if not held and self.moves.destination(call) != "xla":
            return call.run()
        self._on_first_op()
        if is_backward:
            return self._run_backward(call)
        if self.moves.is_download(call):
            result = self.compute(held, call.run)
            return result.clone() if any(result is tensor for tensor in held) else result
        if self._session.is_dry:
            call = on_cpu(call)
        if _DRAWS.fullmatch(call.name) or (call.name in _UPLOADS and not held):
            result = call.run()
            result = result.clone() if call.name == "to" and result is call.args[0] else result
            self.forget(tensors_in(result))
            self._drawn.update(dict.fromkeys(tensors_in(result), True))
        else:
            result = self._trace(call)
        self.moves.mark(result)
        return result

    def compute(self, tensors: list[Any] | None, run: Callable[[], Any]) -> Any:
        """Around whatever makes XLA compute these tensors, or with None all of them."""
        program = None
        with self._session.guarded("ops on XLA tensors"), torch._C.DisableTorchFunction():
            wanted = list(self.numbers) if tensors is None else [t for t in tensors if t in self.numbers]
            program = self._publish([self.numbers[tensor] for tensor in wanted])
            # A loss that is printed may still be differentiated, and then its ops are needed.
            self.forget([tensor for tensor in wanted if tensors is None or not tensor.requires_grad])
            if program and not self._is_watched and not self._session.is_dry:  # a dry run must see every move
                self._routine.settle()
                self.numbers.clear()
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
        self._is_watched = self._session.use(program, None if is_new else publish)
        return program

    def _new_program(self, **facts: Any) -> Program:
        test = (current_test() or "").partition("[")[0].rpartition("::")[2]
        name = self.names.model or test or os.path.splitext(os.path.basename(sys.argv[0]))[0]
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

    def _share(self, tensors: list[Any]) -> None:
        """For `parameter.data = tensor`, which is how Module.to changes a parameter."""
        for table in (self.numbers, self.moves.marked) if len(tensors) == 2 else ():
            table.pop(tensors[0], None)
            if tensors[1] in table:
                table[tensors[0]] = table[tensors[1]]
