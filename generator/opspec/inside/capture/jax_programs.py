"""A jaxpr with its arguments, as a program of the journal."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import jax
import numpy as np

from ..record.jax_listing import Writer
from ..record.jax_structures import constrained
from ..record.listing import Step, numbers_in
from .journal import Program, Route
from .session import Session, plain_options

# In elements. Outside jit each op is a program, so setting up a model would save its weights many times.
_LARGEST_FOR_ONE_OP = 1 << 16


class Jitted:
    def __init__(self, session: Session, route: Route, parameters: dict[str, Any]) -> None:
        """`parameters` are those of jax's jit primitive."""
        self._session = session
        self._in, self._out = parameters.get("in_shardings", ()), parameters.get("out_shardings", ())
        self.has_values = False
        self.program = Program(parameters["name"], "jax", route, stood_in=bool(session.absent_card))
        self.program.options = plain_options(parameters.get("compiler_options_kvs"))
        self.program.env = {"JAX_ENABLE_X64": "1"} if jax.config.jax_enable_x64 else {}

    def add_options(self, options: Any) -> None:
        self.program.options |= plain_options(options)
        self._session.publish(self.program)

    def publish(self, closed: Any, arguments: Sequence[Any]) -> None:
        """An argument is an array, a number, or only the type of one."""
        if any(isinstance(argument, jax.Array) and argument.is_deleted() for argument in arguments):
            return  # donated since
        program, writer, atoms = self.program, Writer(self._session.folder), []
        names = closed.jaxpr.debug_info.arg_names or ()
        names = names if len(names) == len(arguments) else ["x"] * len(arguments)
        for n, (name, aval, argument) in enumerate(zip(names, closed.in_avals, arguments, strict=True)):
            has_value = isinstance(argument, (jax.Array, np.ndarray, np.generic, int, float, complex))
            self.has_values |= has_value
            is_kept = has_value and (program.route is not Route.OP or aval.size <= _LARGEST_FOR_ONE_OP)
            atoms.append(writer.add_input(name or "x", aval, argument if is_kept else None))
            named = filter(_is_split, [*self._in[n : n + 1], getattr(argument, "sharding", None)])
            item = writer.listing.inputs.get(numbers_in(atoms[-1].code)[0])
            if item and (sharding := next(named, None)):
                item.entry["sharding"] = _partition(sharding)
                writer.meshes.append(sharding.mesh)
        listing = writer.write(closed, atoms)
        for n, sharding in enumerate(self._out):
            if _is_split(sharding):
                writer.meshes.append(sharding.mesh)
                if len(self._out) == 1:
                    program.output_sharding = _partition(sharding)
                    continue
                listing.steps.append(Step(constrained(listing.results[n], sharding), [listing.new_value()]))
                listing.results[n] = f"${listing.count}"
        program.mesh = {str(name): size for mesh in writer.meshes[:1] for name, size in mesh.shape.items()}
        program.device = self._session.absent_card or _platform(arguments)
        self._session.publish(program, listing.without_idle_inputs())


def _is_split(sharding: Any) -> bool:
    return isinstance(sharding, jax.sharding.NamedSharding) and sharding.mesh.size > 1 and any(sharding.spec)


def _partition(sharding: Any) -> list[Any]:
    return [
        list(part) if isinstance(part, tuple) else part if isinstance(part, str) else None
        for part in sharding.spec
    ]


def _platform(arguments: Sequence[Any]) -> str:
    devices = (device for array in arguments if isinstance(array, jax.Array) for device in array.devices())
    device = next(devices, None) or jax.devices()[0]
    return "cuda" if device.platform == "gpu" else str(device.platform)
