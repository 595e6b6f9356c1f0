"""Watches jax at the points where a jaxpr goes to the compiler."""

from __future__ import annotations

import contextlib
import functools
import weakref
from collections.abc import Sequence
from typing import Any

import jax
from jax._src import pjit, xla_bridge

from ..record.jax_listing import is_users
from ..record.jax_modules import name_modules, wrap_modules
from . import cards
from .jax_programs import Jitted
from .journal import Route
from .patching import around
from .session import Session


class Watch:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._programs = weakref.WeakKeyDictionary[Any, dict[str, Jitted]]()  # by jaxpr, then by placement
        self._asked: set[str] = set()  # the names of jax's own functions that the script has jitted
        self._slow: Any = None  # the executable whose calls must keep coming through Python
        self._module_calls: set[Any] = set()
        self._in_module = self._has_compiled = False
        self._watch_calls()
        self._watch_stages()
        self._watch_platforms()

    def _watch_calls(self) -> None:
        session = self._session

        @around(jax, "jit")
        def jit(original: Any, /, *args: Any, **kwargs: Any) -> Any:
            function = getattr(args[0], "func", args[0]) if args else None
            if (getattr(function, "__module__", None) or "").startswith("jax."):
                self._asked.add(getattr(function, "__name__", ""))
            return original(*args, **kwargs)

        @around(pjit, "_pjit_call_impl_python")
        def call(original: Any, *arrays: Any, **parameters: Any) -> Any:
            jitted, refresh = None, None
            with session.guarded("a jitted function"):
                jitted, refresh = self._program_of(parameters, arrays)
            if session.absent_card:  # the CPU's compiler would refuse the card's
                parameters["compiler_options_kvs"] = ()
            if not jitted:
                return original(*arrays, **parameters)
            is_compiled = jitted.program.route is Route.COMPILE
            watched = session.use(jitted.program, refresh)
            with session.inside(jitted.program, watched=watched):
                outcome = original(*arrays, **parameters)
                if watched and is_compiled:  # otherwise a crash would come later, in other code
                    jax.block_until_ready(outcome[0])
            self._slow = outcome[1] if watched and is_compiled else None
            return outcome

        @around(pjit, "_get_fastpath_data")
        def fast_path(original: Any, executable: Any, *args: Any, **kwargs: Any) -> Any:
            return None if executable is self._slow else original(executable, *args, **kwargs)

    def _program_of(self, parameters: dict[str, Any], arrays: Sequence[Any]) -> tuple[Jitted, Any]:
        """With the function that would publish these arrays as its inputs, unless that is done."""
        jaxpr = parameters["jaxpr"]
        keys = ("in_shardings", "out_shardings", "compiler_options_kvs")
        placement = repr([[getattr(array, "sharding", None) for array in arrays], *map(parameters.get, keys)])
        known = self._programs.setdefault(jaxpr, {})
        if jitted := known.get(placement):
            return jitted, functools.partial(jitted.publish, jaxpr, arrays)
        is_asked_for = is_users(jaxpr) or parameters["name"] in self._asked
        self._has_compiled |= is_asked_for
        jitted = Jitted(self._session, Route.COMPILE if is_asked_for else Route.OP, parameters)
        jitted.publish(jaxpr, arrays)
        known[placement] = jitted
        return jitted, None

    def _watch_stages(self) -> None:
        """For jit(f).lower(x).compile()(x). The stages share one `args_info`, and nothing else."""
        session, stages = self._session, jax.stages
        lowered: dict[int, tuple[Jitted, Any, Any]] = {}

        @around(stages.Traced, "lower")
        def lower(original: Any, traced: Any, **kwargs: Any) -> Any:
            jitted = None
            with session.guarded("a lowered function"):
                jitted = Jitted(session, Route.COMPILE, traced._params)
                given = getattr(traced, "_meta_tys_flat", None) or traced.jaxpr.in_avals
                jitted.publish(traced.jaxpr, given)
                session.use(jitted.program)
            with session.inside(jitted.program) if jitted else contextlib.nullcontext():
                result = original(traced, **kwargs)
            if jitted:
                lowered[id(result.args_info)] = jitted, traced.jaxpr, result.args_info
            return result

        @around(stages.Lowered, "compile")
        def compile_(original: Any, stage: Any, compiler_options: Any = None, **kwargs: Any) -> Any:
            if not (known := lowered.get(id(stage.args_info))):
                return original(stage, compiler_options, **kwargs)
            known[0].add_options(compiler_options)
            with session.inside(known[0].program):
                return original(stage, None if session.absent_card else compiler_options, **kwargs)

        @around(stages.Compiled, "__call__")
        def run(original: Any, stage: Any, /, *args: Any, **kwargs: Any) -> Any:
            if not (known := lowered.get(id(stage.args_info))):
                return original(stage, *args, **kwargs)
            jitted, jaxpr, _ = known
            refresh: Any = functools.partial(jitted.publish, jaxpr, jax.tree.leaves((args, kwargs)))
            if not jitted.has_values:
                with session.guarded("a compiled function"):
                    refresh = refresh()
            with session.inside(jitted.program, watched=session.use(jitted.program, refresh)):
                return original(stage, *args, **kwargs)

    def _watch_platforms(self) -> None:
        def absent(platform: Any) -> bool:
            return isinstance(platform, str) and cards.stands_in(self._session, platform)

        @around(xla_bridge, "backends")
        def backends(original: Any) -> Any:
            if any(map(absent, (jax.config.jax_platforms or "").split(","))):
                jax.config.update("jax_platforms", "cpu")
            return original()

        @around(xla_bridge, "_get_backend_uncached")
        def backend(original: Any, platform: Any = None) -> Any:
            return original("cpu" if absent(platform) else platform)

    def on_nnx(self, nnx: Any) -> None:
        def wrap(call: Any) -> Any:
            @functools.wraps(call)
            def outermost(module: Any, /, *args: Any, **kwargs: Any) -> Any:
                def as_function() -> tuple[Any, Any]:
                    graph, state = nnx.split(module)
                    return lambda state, *a, **k: call(nnx.merge(graph, state, copy=True), *a, **k), state

                with self._module_call(module, as_function, args, kwargs):
                    return call(module, *args, **kwargs)

            return outermost

        name_modules(nnx)
        wrap_modules(nnx, wrap)

    def on_linen(self, linen: Any) -> None:
        @around(linen.Module, "apply")
        def apply(original: Any, module: Any, variables: Any, /, *args: Any, **kwargs: Any) -> Any:
            with self._module_call(
                module, lambda: (functools.partial(original, module), variables), args, kwargs
            ):
                return original(module, variables, *args, **kwargs)

    @contextlib.contextmanager
    def _module_call(self, module: Any, as_function: Any, args: Any, kwargs: Any) -> Any:
        """Traces an outermost call of a Flax module outside jit, once for each form of its arguments."""
        if self._in_module or self._has_compiled or not jax._src.core.trace_state_clean():
            yield
            return
        self._in_module = True
        try:
            leaves, tree = jax.tree.flatten((args, kwargs))
            form = type(module), *(getattr(leaf, "shape", None) for leaf in leaves)
            if form not in self._module_calls:
                self._module_calls.add(form)
                with self._session.guarded(type(module).__name__):
                    function, state = as_function()
                    self._publish_module(type(module).__name__, function, state, leaves, tree)
            yield
        finally:
            self._in_module = False

    def _publish_module(self, name: str, function: Any, state: Any, leaves: list[Any], tree: Any) -> None:
        places = [n for n, leaf in enumerate(leaves) if hasattr(leaf, "shape")]

        def run(params: Any, *x: Any) -> Any:
            given = dict(zip(places, x, strict=True))
            args, kwargs = tree.unflatten(given.get(n, leaf) for n, leaf in enumerate(leaves))
            return function(params, *args, **kwargs)

        arrays = [leaves[n] for n in places]
        jitted = Jitted(self._session, Route.MODULE, {"name": name})
        jitted.publish(jax.make_jaxpr(run)(state, *arrays), jax.tree.leaves((state, arrays)))
        self._session.use(jitted.program)
