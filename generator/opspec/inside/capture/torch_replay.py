"""Records a compiled function that failed in Dynamo itself, before any backend was given a graph."""

from __future__ import annotations

import traceback
from typing import Any

import torch

from ..record.torch_calls import Recorder, uncompiled
from ..record.torch_effects import tensors_in
from ..record.torch_inputs import Values
from .journal import Program, Route
from .session import Session


def replay(session: Session, values: Values, error: BaseException) -> None:
    """The error has ended the script or the test, so it does no harm to run the function again, eagerly."""
    frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
    call = next((frame.f_locals for frame in frames if frame.f_code.co_name == "compile_wrapper"), None)
    if not call or not type(error).__module__.startswith("torch._dynamo"):
        return
    function, context, recorder = call["fn"], call["self"], Recorder(values)
    function = getattr(function, "__wrapped__", function)
    taken = tensors_in([call["args"], call["kwargs"]])
    if any(tensor.is_xla for tensor in taken):
        return
    recorder.names.learn_call(function, call["args"], call["kwargs"])
    try:
        with uncompiled(), recorder:
            result = function(*call["args"], **call["kwargs"])
    except Exception:  # the code is wrong without a compiler too
        return
    owner = getattr(function, "__self__", function)
    name = type(owner).__name__ if isinstance(owner, torch.nn.Module) else function.__name__
    program = Program(name, "torch", Route.COMPILE, backend=_backend(context.callback))
    program.device = taken[0].device.type if taken else "cpu"
    program.torch_options = {"fullgraph": True} if context.fullgraph else {}
    program.torch_options |= {} if context._dynamic is None else {"dynamic": context._dynamic}
    session.publish(program, recorder.finish(tensors_in(result)))
    session.blame(error, program)


def _backend(callback: Any) -> str:
    backend = torch._dynamo.eval_frame.innermost_fn(callback, unaltered_fn_attr="_torchdynamo_orig_backend")
    return str(getattr(backend, "compiler_name", "inductor"))
