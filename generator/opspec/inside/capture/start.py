"""Sets up the watch on each framework, for the moment when the script imports it."""

from __future__ import annotations

import functools
import importlib
import os
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from . import cards, endings
from .patching import ImportWatcher
from .session import Session


def start(folder: str) -> None:
    session, watcher = Session(folder), ImportWatcher()
    environment: dict[str, str] = {}

    def after(name: str, action: Callable[[ModuleType], object]) -> None:
        def guarded(module: ModuleType) -> None:
            with session.guarded(f"this version of {name}"):
                action(module)

        watcher.after[name] = guarded

    @functools.cache
    def watch(framework: str) -> Any:
        return importlib.import_module(f"{__package__}.{framework}_watch").Watch(session)

    def on_torch_xla(module: ModuleType) -> None:
        changed = {name: value for name, value in os.environ.items() if value != environment.get(name)}
        session.set_by_imports = {name: (environment.get(name), value) for name, value in changed.items()}
        watch("torch").on_torch_xla(module)

    watcher.before["torch_xla"] = lambda: environment.update(os.environ)
    after("torch", lambda _: watch("torch"))
    after("torch._dynamo.eval_frame", lambda module: watch("torch").on_dynamo(module))
    after("torch_xla", on_torch_xla)
    after("torch_xla.distributed.spmd.xla_sharding", lambda module: watch("torch").on_spmd(module))
    after("jax", lambda _: watch("jax"))
    after("flax.nnx", lambda module: watch("jax").on_nnx(module))
    after("flax.linen", lambda module: watch("jax").on_linen(module))
    after("_pytest.runner", lambda module: endings.watch_pytest(session, module))
    after("unittest.result", lambda module: endings.watch_unittest(session, module))
    endings.watch_script(session)
    sys.meta_path.insert(0, watcher)
    sys.meta_path.append(cards.MissingPackages(session))
