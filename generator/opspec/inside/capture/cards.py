"""Lets a script that is written for a card run on a machine that has neither the card nor its software."""

from __future__ import annotations

import glob
import os
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from .session import Session


def stands_in(session: Session, name: str | None) -> bool:
    """For when the script asks for a device or a backend: if that is an absent card, the CPU stands in."""
    for card in session.settings.cards:
        if card.name == (name or "").lower():
            works = glob.glob(card.device_files) or any(map(os.environ.get, card.emulators))
            if session.settings.dry or not works:
                session.absent_card = card.name
                os.environ["PJRT_DEVICE"] = "CPU"
                return True
    return False


class MissingPackages:
    """The last finder on sys.meta_path. It gives a card's packages, with functions that do nothing."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._cards = {package: card.name for card in session.settings.cards for package in card.packages}

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        root = name.partition(".")[0]
        is_installed = getattr(sys.modules.get(root), "__loader__", self) is not self
        return ModuleSpec(name, self, is_package=True) if root in self._cards and not is_installed else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        card = self._cards[module.__name__.partition(".")[0]]

        def attribute(name: str) -> Any:
            if name.startswith("__"):
                raise AttributeError(name)
            self._session.note(f"{module.__name__}.{name} is not installed, so it did nothing")
            return lambda *args, **kwargs: args[0] if args else None

        vars(module)["__getattr__"] = attribute
        stands_in(self._session, card)
