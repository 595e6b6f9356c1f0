"""A jaxpr as a listing, with its calls inlined."""

from __future__ import annotations

import re
import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
from jax.extend import core

from . import jax_structures, places, values
from .jax_equations import CALLS, Operand, is_copy, opened
from .jax_modules import module_path
from .jax_spelling import spell, typed
from .listing import Input, Listing, Step, Unwritable

_WITHOUT_RESULTS = {"debug_callback", "debug_print"}
_files: dict[tuple[int, str], tuple[str, dict[str, Any] | None]] = {}


@dataclass(frozen=True)
class Atom:
    """A value of the listing, or a constant."""

    code: str
    constant: Any = None


@dataclass(frozen=True)
class Scope:
    """Where an equation stands."""

    steps: list[Step]
    names: tuple[str, ...] = ()  # jax's name stack
    source: str | None = None
    # jax traces a function of its library once, so the equations in it remember only its first caller.
    is_library: bool = False


class Writer:
    def __init__(self, folder: str, script: str | None = None) -> None:
        self.listing = Listing()
        self.meshes: list[Any] = []  # those that the code calls `mesh`
        self._folder, self._script = folder, script

    def write(self, closed: Any, arguments: Sequence[Atom]) -> Listing:
        listing = self.listing
        for atom, aval in zip(
            self.inline(closed, arguments, Scope(listing.steps)), closed.out_avals, strict=True
        ):
            if jax.dtypes.issubdtype(aval.dtype, jax.dtypes.prng_key):  # only its bits can be compared
                listing.steps.append(Step(f"jax.random.key_data({atom.code})", [listing.new_value()]))
                atom = self.atom(listing.count)
            listing.results.append(atom.code)
        return listing

    def add_input(self, name: str, aval: Any, value: Any = None, is_weight: bool = False) -> Atom:
        """Without a value, a script draws some."""
        if jax.dtypes.issubdtype(aval.dtype, jax.dtypes.prng_key):
            data = None if value is None else jax.random.key_data(value)
            bits = self.add_input(name, jax.eval_shape(jax.random.key_data, aval), data)
            step = Step(f"jax.random.wrap_key_data({bits.code})", [self.listing.new_value()])
            self.listing.steps.insert(0, step)
            return self.atom(step.writes[0])
        if str(aval.dtype) not in values.DTYPES:
            raise Unwritable(f"an array of {aval.dtype}")
        item = Input(name, {"shape": list(aval.shape), "dtype": str(aval.dtype)}, is_weight=is_weight)
        if value is not None:
            item.file, like = _saved(value, aval.dtype, self._folder)
            item.entry.update({"values": like} if like else {})
        return self.atom(self.listing.add_input(item))

    @staticmethod
    def atom(number: int) -> Atom:
        return Atom(f"${number}")

    def inline(self, closed: Any, arguments: Sequence[Atom], scope: Scope) -> list[Atom]:
        jaxpr, constants = opened(closed)
        known = dict(zip(jaxpr.invars, arguments, strict=True))
        known.update((v, self._constant(c, v.aval)) for v, c in zip(jaxpr.constvars, constants, strict=True))

        def read(atom: Any) -> Atom:
            return self._constant(atom.val, atom.aval) if isinstance(atom, core.Literal) else known[atom]

        for equation in jaxpr.eqns:
            if equation.primitive.name not in _WITHOUT_RESULTS:
                results = self._equation(equation, [read(atom) for atom in equation.invars], scope)
                known.update(zip(equation.outvars, results, strict=True))
        return [read(atom) for atom in jaxpr.outvars]

    def _constant(self, value: Any, aval: Any) -> Atom:
        if aval.shape or jax.dtypes.issubdtype(aval.dtype, jax.dtypes.extended):
            return self.add_input("table", aval, value, is_weight=True)
        scalar = np.asarray(value).astype(aval.dtype)[()]
        return Atom(typed(scalar, aval.dtype), scalar)

    def _equation(self, equation: Any, atoms: list[Atom], outer: Scope) -> list[Atom]:
        name = equation.primitive.name
        if is_copy(equation):
            return atoms
        if name == "convert_element_type" and atoms[0].constant is not None:
            return [self._constant(atoms[0].constant, equation.outvars[0].aval)]
        scope = self._scope(equation, outer)
        if name in CALLS and is_users(equation.params[CALLS[name]]):
            return self.inline(equation.params[CALLS[name]], atoms, scope)
        if structure := jax_structures.WRITERS.get(name):
            code, unpacks = structure(self, equation, atoms, scope)
        else:
            code, unpacks = self._plain(equation, atoms), len(equation.outvars) > 1
        if code:
            step = Step(code, [self.listing.new_value() for _ in equation.outvars], unpacks)
            step.module, step.source = module_path(list(scope.names)), scope.source
            scope.steps.append(step)
            return [self.atom(number) for number in step.writes]
        if name in CALLS:
            return self.inline(equation.params[CALLS[name]], atoms, scope)
        self.listing.left_out.append(name)
        return [self.add_input(name, variable.aval) for variable in equation.outvars]

    def _plain(self, equation: Any, atoms: list[Atom]) -> str | None:
        pairs = zip(equation.invars, atoms, strict=True)
        code = spell(equation, [Operand(v.aval.shape, v.aval.dtype, atom.constant) for v, atom in pairs])
        if code and equation.primitive.name in ("split", "unstack", "optimization_barrier"):
            code += "[0]" * (len(equation.outvars) == 1)
        return code and re.sub(r"\ba(\d+)\b", lambda found: atoms[int(found[1])].code, code)

    def _scope(self, equation: Any, outer: Scope) -> Scope:
        info = equation.source_info
        names = [entry.name for entry in info.name_stack.stack if type(entry).__name__ == "Scope"]
        source = outer.source
        if not outer.is_library and info.traceback:
            frames = zip(*info.traceback.raw_frames(), strict=True)
            lines = ((code.co_filename, info.traceback.code_addr2line(code, at)) for code, at in frames)
            source = places.source_of(lines, self._script) or source
        called = equation.params.get(CALLS.get(equation.primitive.name))
        is_library = outer.is_library or (called is not None and not is_users(called))
        return Scope(outer.steps, (*outer.names, *names), source, is_library)


def _saved(value: Any, dtype: Any, folder: str) -> tuple[str, dict[str, Any] | None]:
    """The file, and values like those in it. A jax array never changes, so it is saved once."""
    if (key := (id(value), folder)) in _files:
        return _files[key]
    array = np.asarray(value, dtype)
    if array.dtype.kind == "V" or "float8" in str(array.dtype):  # numpy cannot load these
        array = array.astype(np.float32)
    saved = values.save(array, folder), values.resembling(array)
    if isinstance(value, jax.Array):
        _files[key] = saved
        weakref.finalize(value, _files.pop, key)
    return saved


def is_users(closed: Any) -> bool:
    """Whether it is the jaxpr of a function of the user's, and not of one of jax's own, as jnp.where."""
    place = opened(closed)[0].debug_info.func_src_info.partition(" at ")[2].rpartition(":")[0]
    return bool(place) and not re.search(r"-packages/jax/", place)
