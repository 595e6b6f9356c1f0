"""Records the outermost module calls of a script that compiles nothing."""

from __future__ import annotations

import sys
import threading
from collections import defaultdict
from typing import Any

import torch
from torch.nn.modules import module as modules

from ..record.torch_calls import Recorder
from ..record.torch_effects import tensors_in
from ..record.torch_inputs import Values
from .journal import Program, Route
from .session import Session
from .torch_compile import watch_backward

# Of one module. Generating text gives new shapes at every token, and the first few show them all.
_MOST_FORMS = 4


class _Thread(threading.local):
    depth = 0  # of module calls
    recorder: Recorder | None = None


class ModuleCalls:
    def __init__(self, session: Session, values: Values) -> None:
        self._session, self._values, self._thread = session, values, _Thread()
        self._enabled = True
        self._forms = defaultdict[Any, set[Any]](set)  # the calls that are recorded, for each kind of module
        self._hooks = [
            modules.register_module_forward_pre_hook(self._enter),
            modules.register_module_forward_hook(self._leave, always_call=True),
        ]

    def disable(self) -> None:
        self._enabled = False

    def remove(self) -> None:
        while self._hooks:
            self._hooks.pop().remove()
        self._stop()

    def _stop(self) -> Recorder | None:
        recorder, self._thread.recorder = self._thread.recorder, None
        if recorder:
            recorder.__exit__(None, None, None)
        return recorder

    def _enter(self, module: Any, args: Any) -> None:
        self._thread.depth += 1
        if self._thread.depth > 1 or not self._enabled or torch.jit.is_tracing():
            return
        kwargs = sys._getframe(1).f_locals.get("kwargs")  # torch shows a global hook no keywords
        taken = tensors_in([args, kwargs])
        tensors = [*taken, *module.parameters()]
        if not tensors or any(type(t) not in (torch.Tensor, torch.nn.Parameter) or t.is_xla for t in tensors):
            return
        forms = self._forms[tuple((type(inner), inner.extra_repr()) for inner in module.modules())]
        form = module.training, torch.is_grad_enabled(), *((t.shape, t.dtype) for t in tensors)
        if form not in forms and len(forms) < _MOST_FORMS:
            forms.add(form)
            self._thread.recorder = Recorder(self._values).__enter__()

    def _leave(self, module: Any, args: Any, result: Any) -> None:
        self._thread.depth -= 1
        if self._thread.depth or not (recorder := self._stop()) or not self._enabled:
            return
        with self._session.guarded(type(module).__name__):
            error = sys.exc_info()[1] if result is None else None
            results = tensors_in(result) or tensors_in(getattr(result, "__dict__", None))  # as of a dataclass
            listing = recorder.finish_after(error) if error else recorder.finish(results)
            if listing and listing.steps:
                program = Program(type(module).__name__, "torch", Route.MODULE)
                self._session.publish(program, listing)
                self._session.use(program)
                watch_backward(self._session, program, results)
                if error:
                    self._session.blame(error, program)
