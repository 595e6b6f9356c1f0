"""Joins the three ways in which a torch script runs a program: torch.compile, XLA tensors, plain modules."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Callable
from typing import Any

import torch

from ..record import places
from ..record.torch_inputs import Values
from . import cards
from .patching import around
from .session import Session, plain_options
from .torch_compile import watch_backends
from .torch_eager import ModuleCalls
from .torch_lazy import LazyOps
from .torch_replay import replay

_DEVICES_OF_A_MESH = "8"  # the most that a workstation with cards has; CPU_NUM_DEVICES overrides it


class Watch:
    def __init__(self, session: Session) -> None:
        self._session, values = session, Values(session.folder)
        self._modules = ModuleCalls(session, values)
        self._lazy = LazyOps(session, values, on_first_op=self._modules.disable)
        watch_backends(session, values, self._lazy)
        session.on_failure.append(functools.partial(replay, session, values))

    def on_dynamo(self, eval_frame: Any) -> None:
        """Dynamo would trace opspec's hooks and modes into its graphs, so they step aside."""

        def enter() -> Callable[[], None]:
            self._modules.remove()
            return _set_aside(self._lazy)

        @around(eval_frame.OptimizeContext, "__init__")
        def make_context(original: Any, context: Any, *args: Any, **kwargs: Any) -> None:
            original(context, *args, **kwargs)
            context.enter_exit_hooks.append(enter)

        @around(eval_frame.OptimizedModule, "__init__")
        def make_module(original: Any, *args: Any, **kwargs: Any) -> None:
            self._modules.remove()
            original(*args, **kwargs)

    def on_torch_xla(self, xla: Any) -> None:
        session, lazy = self._session, self._lazy

        def use_device() -> None:
            cards.stands_in(session, os.environ.get("PJRT_DEVICE"))
            lazy.start()

        @around(xla.runtime, "set_device_type")
        def set_device_type(original: Any, pjrt_device: str) -> None:
            original("CPU" if cards.stands_in(session, pjrt_device) else pjrt_device)
            lazy.start()

        @around(xla.runtime, "use_spmd")
        def use_spmd(original: Any, *args: Any, **kwargs: Any) -> None:
            use_device()
            if session.absent_card:
                os.environ.setdefault("CPU_NUM_DEVICES", _DEVICES_OF_A_MESH)
            original(*args, **kwargs)

        @around(xla, "device")
        def device(original: Any, *args: Any, **kwargs: Any) -> Any:
            use_device()
            return original(*args, **kwargs)

        @around(xla._XLAC, "_xla_step_marker")
        def step_marker(original: Any, *args: Any, **kwargs: Any) -> Any:
            return lazy.compute(None, lambda: original(*args, **kwargs))

        # Only Tenstorrent's fork of torch_xla has this function.
        set_options = getattr(xla, "set_custom_compile_options", None)

        def set_custom_compile_options(options: dict[str, Any]) -> None:
            lazy.options = plain_options(options)
            if set_options and not session.is_dry:
                set_options(options)

        xla.set_custom_compile_options = set_custom_compile_options
        # Libraries import torch_xla wherever it is installed. A script does it to use it: x.to("xla").
        importers = (frame.f_code.co_filename for frame in places.stack(sys._getframe()))
        if "-packages/" not in next(filter(places.is_users, importers), ""):
            use_device()

    def on_spmd(self, sharding: Any) -> None:
        @around(sharding, "mark_sharding")
        def mark_sharding(original: Any, t: Any, mesh: Any, partition_spec: Any) -> Any:
            tensor = sharding.unwrap_sharded_tensor(t)
            with self._session.guarded("a sharding"):
                self._lazy.shardings.mark(tensor, mesh, partition_spec)
            return t if self._session.is_dry else original(t, mesh, partition_spec)


def _set_aside(mode: Any) -> Callable[[], None]:
    """Takes a mode off torch's stack, and gives the function that puts it back."""

    def replace_stack(modes: list[Any]) -> None:
        while torch._C._len_torch_function_stack():
            torch._C._pop_torch_function_stack()
        for each in modes:
            torch._C._push_on_torch_function_stack(each)

    stack = torch.overrides._get_current_function_mode_stack()
    if mode not in stack:
        return lambda: None
    replace_stack([other for other in stack if other is not mode])
    return lambda: replace_stack(stack)
