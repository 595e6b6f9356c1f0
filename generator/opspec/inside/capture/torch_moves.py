"""Which tensors are on the XLA device, and which calls move one to it or from it.

In a dry run a tensor that the script moves to XLA stays on the CPU, and is only marked as moved.
"""

from __future__ import annotations

import itertools
import sys
from typing import Any

import torch
from torch.utils.weak import WeakIdKeyDictionary

from ..record import places, torch_effects
from ..record.torch_calls import Call
from .session import Session

_DOWNLOADS = {"cpu", *torch_effects.READERS, *torch_effects.EXPORTERS}
_DEPTH_OF_A_CHECK = 5  # frames from here to the caller of an op


class Moves:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.marked = WeakIdKeyDictionary()

    def holds(self, tensor: Any) -> bool:
        return bool(tensor.is_xla or tensor in self.marked)

    def mark(self, result: Any) -> None:
        if self._session.is_dry:
            self.marked.update(dict.fromkeys(torch_effects.tensors_in(result), True))

    def destination(self, call: Call) -> str | None:
        """The kind of device that the call puts its result on, if it names one."""
        named = {"to": call.args[1:2], "copy_": call.args[:1]}.get(call.name, ())
        for place in (call.kwargs.get("device"), *named):
            if isinstance(place, torch.Tensor):
                return "xla" if self.holds(place) else str(place.device.type)
            if isinstance(place, (str, torch.device)):
                return str(torch.device(place).type)
        return None

    def is_download(self, call: Call) -> bool:
        """Whether the call takes results off the device, or is part of a check on them."""
        frames = itertools.islice(places.stack(sys._getframe()), _DEPTH_OF_A_CHECK)
        if call.name in _DOWNLOADS or any("/torch/testing/" in frame.f_code.co_filename for frame in frames):
            return True
        if self._session.is_dry:  # there x.device is the CPU, so only the word surely means it
            return any(isinstance(arg, str) and arg == "cpu" for arg in (*call.args, *call.kwargs.values()))
        return self.destination(call) not in (None, "xla")


def on_cpu(call: Call) -> Call:
    def cpu(value: Any) -> Any:
        is_xla = isinstance(value, (str, torch.device)) and str(value).partition(":")[0] == "xla"
        return torch.device("cpu") if is_xla else value

    args, kwargs = tuple(map(cpu, call.args)), {name: cpu(value) for name, value in call.kwargs.items()}
    return Call(call.function, args, kwargs)
