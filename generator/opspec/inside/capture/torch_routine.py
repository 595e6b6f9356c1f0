"""Notices when a script only repeats itself, so that recording does not slow a long loop on XLA tensors."""

from __future__ import annotations

from typing import Any

import torch

from .session import current_test


class Routine:
    def __init__(self) -> None:
        self._known: set[Any] = set()
        self._repeats = False

    def settle(self) -> None:
        """The script has run one program so often that its further calls are of no interest."""
        self._repeats = True

    def covers(self, function: Any, args: Any) -> bool:
        """Whether the call can pass unrecorded. The first that is unlike all before it ends the routine."""
        shapes = [arg.shape for arg in args if isinstance(arg, torch.Tensor) and not arg.is_nested]
        key = function, torch.is_grad_enabled(), current_test(), *shapes
        if key not in self._known:
            self._known.add(key)
            self._repeats = False
        return self._repeats
