"""Records each graph that torch.compile hands to a backend, and the calls of what comes back."""

from __future__ import annotations

import functools
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import torch

from ..record.torch_effects import tensors_in
from ..record.torch_graph import GraphWriter
from ..record.torch_inputs import Values, version
from . import cards
from .journal import Program, Route
from .patching import around
from .session import Session, plain_options

if TYPE_CHECKING:
    from .torch_lazy import LazyOps

_MOST_CALLS = 8  # with different sizes; torch.compile itself gives up after eight graphs
# Inductor and the test runners set these themselves.
_OWN_SETTINGS = ("compile_threads", "trace.", "aot_inductor", "cuda.", "rocm.", "triton.cudagraph_")
Sizes = dict[
    str, Any
]  # of one call: each size and Python number, by Dynamo's name for it, as L['x'].size()[0]


def watch_backends(session: Session, values: Values, lazy: LazyOps) -> None:
    histories = defaultdict[Any, list[Sizes]](list)  # for each function that is compiled

    @around(torch._TorchCompileWrapper, "__init__")
    def choose_backend(original: Any, wrapper: Any, backend: Any, *args: Any) -> None:
        is_absent = isinstance(backend, str) and cards.stands_in(session, backend)
        original(wrapper, "eager" if is_absent else backend, *args)
        wrapper.compiler_name = backend if is_absent else wrapper.compiler_name

    def compile_graph(original: Any, backend: Any, module: Any, inputs: Sequence[Any], **more: Any) -> Any:
        lazy.compute(tensors_in(inputs), lambda: _wait_for(inputs))
        graph = None
        with session.guarded("a graph of torch.compile"):
            frame = torch._dynamo.symbolic_convert.InstructionTranslator.current_tx()
            graph = _Graph(session, values, lazy, module)
            graph.introduce(backend, frame, histories[frame.f_code], inputs)
        if not graph or not graph.program.id:
            return module.forward if session.is_dry else original(backend, module, inputs, **more)
        session.use(graph.program)
        with session.inside(graph.program):
            try:
                compiled = module.forward if session.is_dry else original(backend, module, inputs, **more)
            except torch._dynamo.exc.RestartAnalysis:  # Dynamo will come back with a better graph
                graph.program.withdrawn = True
                session.publish(graph.program)
                raise
        return functools.partial(graph.call, compiled)

    around(torch._TorchCompileWrapper, "__call__")(compile_graph)
    around(torch._TorchCompileInductorWrapper, "__call__")(compile_graph)


def watch_backward(session: Session, program: Program, results: Any) -> None:
    """Notices when the script asks for gradients through these results."""

    def on_gradient(_: Any) -> None:
        if not program.grad:
            program.grad = True
            session.publish(program)
            session.use(program)
            session.set_at_work(program)
            torch.autograd.Variable._execution_engine.queue_callback(lambda: session.set_at_work(None))

    for tensor in tensors_in(results):
        if tensor.grad_fn:
            tensor.grad_fn.register_prehook(on_gradient)


class _Graph:
    def __init__(self, session: Session, values: Values, lazy: LazyOps, module: Any) -> None:
        self._session, self._values, self._lazy = session, values, lazy
        self._writer = GraphWriter(module)
        self._history: list[Sizes] = []
        self._has_run = False
        self.program = Program("", "torch", Route.COMPILE, stood_in=session.is_dry)

    def introduce(self, backend: Any, frame: Any, history: list[Sizes], inputs: Sequence[Any]) -> None:
        program, tensors, writer = self.program, tensors_in(inputs), self._writer
        owner = frame.f_locals.get("self", frame.f_locals.get("fn"))
        program.name = type(owner).__name__ if isinstance(owner, torch.nn.Module) else frame.f_code.co_name
        program.backend = backend.compiler_name
        program.device = next((t.device.type for t in tensors if t.device.type != "cpu"), "cpu")
        program.needs_grad = torch.is_grad_enabled() and any(tensor.requires_grad for tensor in tensors)
        if hasattr(backend, "config"):
            program.options = _changed_inductor_settings() | plain_options(backend.config)
        else:
            program.torch_options = plain_options(backend.kwargs) | plain_options(
                backend.kwargs.get("options")
            )
        if any(map(self._lazy.moves.holds, tensors)):
            program = self.program = self._lazy.describe(program)
        numbers = {
            f"L[{name!r}]": value for name, value in frame.f_locals.items() if type(value) in (int, float)
        }
        sizes = numbers | writer.sizes(inputs)
        # By default torch.compile makes symbolic what differs from earlier calls. The spec repeats them.
        self._history = history
        earlier = self._calls()
        varies = all(
            any(call[name] != sizes[source] for call in earlier) for name, source in writer.symbols.items()
        )
        if backend.dynamic is not None or not varies:
            program.torch_options["dynamic"] = bool(writer.symbols)
        for name in ("capture_scalar_outputs", "capture_dynamic_output_shape_ops"):
            if getattr(torch._dynamo.config, name):
                program.env[f"TORCHDYNAMO_{name.upper()}"] = "1"
        self._publish(inputs, sizes)

    def call(self, compiled: Callable[..., Any], *inputs: Any) -> Any:
        session, lazy, refresh = self._session, self._lazy, None
        if lazy.numbers:
            lazy.compute(tensors_in(inputs), lambda: _wait_for(inputs))
        if self._has_run:
            with session.guarded("a call of a compiled function"):
                refresh = self._note_call(inputs)
        self._has_run = True
        watched = session.use(self.program, refresh)
        with session.inside(self.program, is_compiled=True, watched=watched):
            results = compiled(*inputs)
        if self.program.needs_grad and not self.program.grad:
            watch_backward(session, self.program, results)
        if session.is_dry and any(map(lazy.moves.holds, tensors_in(inputs))):
            lazy.moves.mark(results)
        return results

    def _note_call(self, inputs: Sequence[Any]) -> Callable[[], None] | None:
        """Publishes a call with new sizes now. For any other, gives the function that would publish it."""
        if self._writer.symbols and len(self._history) < _MOST_CALLS:
            sizes = self._writer.sizes(inputs)
            if self._settings(sizes) not in self._calls():
                self._publish(inputs, sizes)
                return None
        versions = [version(value) if torch.is_tensor(value) else 0 for value in inputs]
        return lambda: self._publish(inputs, self._writer.sizes(inputs), versions)

    def _settings(self, sizes: Sizes) -> dict[str, Any]:
        return {name: sizes[source] for name, source in self._writer.symbols.items()}

    def _calls(self) -> list[dict[str, Any]]:
        sources = set(self._writer.symbols.values())
        return [self._settings(sizes) for sizes in self._history if sources <= sizes.keys()]

    def _publish(self, inputs: Sequence[Any], sizes: Sizes, versions: list[int] | None = None) -> None:
        program, listing, now = self.program, self._writer.listing, self._settings(sizes)
        calls = [
            call for n, call in enumerate(self._calls()) if call != now and call not in self._calls()[:n]
        ]
        self._history.append(sizes)
        program.calls = [*calls, now] if calls else []
        program.dims = {name: value for name, value in now.items() if not name.isdigit()}
        for position, number in self._writer.arguments.items():
            item, value = listing.inputs[number], inputs[position]
            if "scalar" in item.entry:
                item.entry["scalar"] = now[str(number)]
            elif not versions or version(value) == versions[position] or self._writer.symbols:
                # One file serves all the calls: a script takes the corner of it that it needs.
                largest = [
                    max(call.get(size, size) for call in (*calls, now)) for size in item.entry["shape"]
                ]
                self._values.save(value, item, largest)
                item.entry.update(self._lazy.shardings.of(value))
        for number, tensor in self._writer.constants.items():
            self._values.save(tensor, listing.inputs[number])
        self._session.publish(program, listing)


def _wait_for(inputs: Sequence[Any]) -> None:
    """Has XLA compute the inputs now, as torch_xla would in a moment, so that their values can be read."""
    if tensors := [tensor for tensor in tensors_in(inputs) if tensor.is_xla]:
        sys.modules["torch_xla"]._XLAC._xla_sync_multi(tensors, devices=[], wait=True, sync_xla_data=True)


def _changed_inductor_settings() -> dict[str, Any]:
    """What the script has set in torch._inductor.config."""
    entries = torch._inductor.config._config.items()
    changed = {name: entry.user_override for name, entry in entries if entry.user_override != entry.default}
    return {
        name: value for name, value in plain_options(changed).items() if not name.startswith(_OWN_SETTINGS)
    }
