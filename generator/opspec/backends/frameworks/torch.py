"""PyTorch ops and modules."""

import math
import re
from collections.abc import Sequence

from opspec.backends.frameworks import torch_export, torch_inputs, torch_outcome
from opspec.backends.frameworks.base import Form, Framework, arguments_of, attribute_path, indented, listed
from opspec.core.case import Input, Partition
from opspec.core.dtypes import is_float
from opspec.core.failure import Failure
from opspec.core.hooks import hook
from opspec.core.observation import Obstacle
from opspec.core.source import call, function, literal
from opspec.core.stage import Stage
from opspec.core.verdict import Verdict
from opspec.inside import torch_hooks

_TWO_DEVICES = re.compile(
    r"not an XLA tensor|Got: torch\.\w+Tensor"
    r"|Expected all tensors (?:to be on the same|in the given list)|two different devices|to be on cpu, but"
)
_OTHER_DEVICE_COUNT = re.compile(r"device IDs \((\d+)\) must match the global number of devices \((\d+)\)")
_TENSORS = """
    def tensors(result):
        return [leaf for leaf in tree_leaves(result) if torch.is_tensor(leaf)]
"""
_GRADIENTS = """
    def {name}(*inputs):
        inputs = [t.detach().requires_grad_(t.is_floating_point() or t.is_complex()){rest} for t in inputs]
        result = {inner}(*(t.clone(){rest} for t in inputs))
        outputs = [t for t in tensors(result) if t.requires_grad]
        sources = [t for t in tensors({sources}) if t.requires_grad]
        # Uneven weights: under a plain sum the gradient of a softmax or a norm is zero.
        ramps = [(torch.arange(t.numel(), device=t.device) % 13 - 6.5) / 8 for t in outputs]
        weights = [ramp.view(t.shape).to(t.dtype) for ramp, t in zip(ramps, outputs, strict=True)]
        return result, torch.autograd.grad(outputs, sources, weights, materialize_grads=True)
"""


class Torch(Framework):
    to_bytes = "array.cpu().flatten().view(torch.uint8).numpy().tobytes()"
    from_file = "torch.from_file(str(path), size=result.numel(), dtype=result.dtype).view(result.shape)"
    eps = "torch.finfo(got.dtype).eps if got.is_floating_point() else 0"
    numbers = """
        def numbers(tensor):
            is_narrow = tensor.is_floating_point() and tensor.itemsize < 4
            return (tensor.float() if is_narrow else tensor).to_dense().numpy(force=True)
    """
    _has_moved = False
    differentiated = ""  # with `grad`, the function inside `self.function`

    def build(self, form: Form = "real") -> None:
        case = self.case
        self.script.excuses += [_tensor_on_the_cpu, _mesh_does_not_fit]
        if case.code_reads_mesh:
            self.script.add(self._mesh())
        if form == "real":
            self.script.add(f"torch.manual_seed({case.seed})")
        if case.constructor:
            self._module(form)
        if case.call or case.grad:  # with grad this function is replaced by its compiled self, and `op` stays
            self.function = "forward" if case.constructor else "op"
            self.script.add(function(self.function, case.names, case.call or call("op", *case.names)))
        if case.grad:
            self.differentiated, self.function = self.function, self.with_gradients(self.function)
        self.script.add(*torch_inputs.lines(self.script, self.all_inputs, form))

    def _module(self, form: Form) -> None:
        case = self.case
        lines = [f"op = {case.constructor}"]
        if case.module_path:
            parts = [_submodule(path) for path in case.module_path]
            lines.append(f"op = {parts[0] if len(parts) == 1 else call('torch.nn.Sequential', *parts)}")
        if case.weights and form == "real":
            load = "load_file" if case.weights.endswith(".safetensors") else "torch.load"
            lines.append(f"op.load_state_dict({load}({self.script.attach(case.weights)}))")
        cast = f".to(torch.{case.dtype})" if case.dtype != "float32" or case.loads_weights else ""
        finish = f"{cast}.{'train' if case.train else 'eval'}()"
        lines = (
            [lines[0] + finish] if len(lines) == 1 and "#" not in lines[0] else [*lines, f"op = op{finish}"]
        )
        if form == "real":
            # A tensor that the constructor computes with autograd on, as weight_norm does, has no copy.
            as_it_is = not self.kinds or self._is_one_layer
            self.script.add(*(lines if as_it_is else ["with torch.no_grad():", *indented(*lines)]))
            return
        if not case.loads_weights:
            lines = ['with torch.device("meta"):', *(f"    {line}" for line in lines)]
        if form == "abstract":
            self.script.setup.append("\n".join([*lines, 'op = op.to("meta")']))
        elif case.mesh:
            self.script.add(*lines, "op = op.to_empty(device=torch_xla.device())")
        else:
            self.script.add(*lines, "op._apply(lambda t: placeholder(t.shape, t.dtype))")

    @property
    def _is_one_layer(self) -> bool:
        return bool(
            re.fullmatch(r"(torch\.)?nn\.[A-Z]\w*\([^()]*(\([\d, ]*\)[^()]*)*\)", self.case.constructor or "")
        )

    def with_gradients(self, name: str) -> str:
        outer = "with_gradients" if name != "reference" else "reference_gradients"
        sources = "[*inputs, *op.parameters()]" if self.case.constructor else "inputs"
        or_scalar = " if torch.is_tensor(t) else t" * any(item.is_scalar for item in self.case.inputs)
        self.script.define(_TENSORS)
        self.script.define(_GRADIENTS.format(name=outer, inner=name, sources=sources, rest=or_scalar))
        return outer

    def run(self, *lines: str) -> list[str]:
        """The lines, with autograd off where parameters would turn it on."""
        if self.case.grad or not self.case.constructor:
            return list(lines)
        return ["with torch.no_grad():", *indented(*lines)]

    def reference_lines(self, name: str) -> list[str]:
        """The reference gets its own copy of the inputs and the module, since the op may write to them."""
        case = self.case
        if case.calls:
            calls = listed([listed(self._widened(inputs, arguments_of(inputs))) for inputs in case.calls])
            lines = self.calls_of("expected", f"{name}(*inputs)", f"copy.deepcopy({calls})")
        else:
            result = f"{name}(*copies)"
            lines = [
                f"copies = copy.deepcopy({listed(self._widened(case.inputs, case.variables))})",
                f"expected = {self.outcome(result, 'copies') if self.compares else result}",
            ]
        lines = self.guarded(self._unsharded(self.run(*lines)))
        if not case.constructor:
            return lines
        if not self.kinds:  # a question to the framework, with no target to keep the module for
            return [*["op.float()"] * bool(case.reference_dtype), *lines]
        # A module of the user's may hold a Python module, which cannot be copied and need not be.
        kept = [] if self._is_one_layer else ["{id(m): m for m in sys.modules.values()}"]
        own = call("copy.deepcopy", "op", *kept) + ".float()" * bool(case.reference_dtype)
        return [f"original, op = op, {own}", *lines, "op = original"]

    def _widened(self, inputs: Sequence[Input], texts: list[str]) -> list[str]:
        wide = [self.case.reference_dtype and is_float(item.dtype) and not item.is_scalar for item in inputs]
        return [f"{text}.float()" if is_wide else text for text, is_wide in zip(texts, wide, strict=True)]

    def _unsharded(self, lines: list[str]) -> list[str]:
        """On the CPU there is nothing to shard, and torch_xla would refuse to."""
        if not self.case.code_reads_mesh:
            return lines
        return ['with mock.patch.object(spmd, "mark_sharding", lambda t, *_, **__: t):', *indented(*lines)]

    def outcome(self, result: str, inputs: str, *label: str) -> str:
        # Another expression says nothing of what the op changes.
        changes = not self.returns_only and not self.case.reference
        self.script.define(torch_outcome.source(self.case, self.kinds, changes, self.returns_only))
        module = ["op"] * bool(self.case.constructor)
        return call("outcome", result, *([inputs, *module] if changes else []), *label)

    def before_check(self) -> list[str]:
        if self.checks_dtype:
            return []
        return ["if got.is_floating_point() and want.is_floating_point():", "    want = want.to(got.dtype)"]

    def call_lines(self, name: str, *after_each: str) -> list[str]:
        """Sets `actual` by calling the function of this name, once or as the spec's `calls` say."""
        if self.case.calls:
            calls = listed([listed(arguments_of(inputs)) for inputs in self.case.calls])
            shard = self.shard_result("result" if self.compares else "actual")
            return self.run(
                *self.on_device(*self.calls_of("actual", f"{name}(*inputs)", calls, *shard, *after_each))
            )
        once = self.run(*self.on_device(f"actual = {call(name, *self.arguments)}"))
        return [*once, *self.shard_result("actual"), *after_each]

    def on_device(self, *lines: str) -> list[str]:
        """After `move_to`. An op with no tensor to tell it the device would make its own on the CPU."""
        if self.case.tensors or not self._has_moved:
            return list(lines)
        return ["with torch.device(device):", *indented(*lines)]

    def trace(self) -> None:
        calls = [arguments_of(inputs) for inputs in self.case.calls]
        results = listed([call(self.function, *arguments) for arguments in calls or [self.arguments]])
        self.script.stage(Stage.REFERENCE, *self._unsharded(self.run(f"expected = {results}")))

    def open_xla_early(self) -> None:
        if self.case.grad:
            self.script.setup.append(
                "torch_xla.device()  # before the first backward pass, which counts the devices"
            )

    def start_xla(self, device: str) -> None:
        self.script.env["PJRT_DEVICE"] = device
        self.open_xla_early()
        if self.case.mesh:
            self.script.env["XLA_USE_SPMD"] = "1"
            if device == "CPU":
                self.script.env["CPU_NUM_DEVICES"] = str(math.prod(self.case.mesh.values()))

    def move_to(self, device: str) -> list[str]:
        """Lines that put the module and the inputs on the device, sharded as the spec says."""
        case, self._has_moved = self.case, True
        lines = [f"device = {device}", *(["op = op.to(device)"] if case.constructor else [])]
        lines += [f"{item.variable} = {item.variable}.to(device)" for item in case.tensors]
        if case.mesh:
            lines += [self._mesh()] * (not case.code_reads_mesh)
            lines += [
                _mark(item.variable, item.sharding, len(item.shape)) for item in case.tensors if item.sharding
            ]
        return lines

    def _mesh(self) -> str:
        mesh = self.case.mesh
        ids, sizes = f"list(range({math.prod(mesh.values())}))", literal(tuple(mesh.values()))
        return f"mesh = spmd.Mesh({ids}, {sizes}, {literal(tuple(mesh))})"

    def shard_result(self, name: str) -> list[str]:
        if not (sharding := self.case.output_sharding):
            return []
        self.define_tensors()
        return [_mark(f"tensors({name})[0]", sharding, len(sharding))]

    def export(self, form: Form) -> None:
        torch_export.write(self, form)

    def define_tensors(self) -> None:
        self.script.define(_TENSORS)

    def watch(self, compiled: bool) -> None:
        super().watch(compiled)
        self.script.hooks.before = hook(torch_hooks.reset)


def _mesh_does_not_fit(failure: Failure) -> Obstacle | None:
    if not (counts := _OTHER_DEVICE_COUNT.search(failure.text)):
        return None
    reason = (
        f"the mesh has {counts[1]} devices and this machine {counts[2]}; torch_xla needs a mesh of them all"
    )
    return Obstacle(Verdict.UNAVAILABLE, reason)


def _tensor_on_the_cpu(failure: Failure) -> Obstacle | None:
    reason = "the call makes a tensor on the CPU; pass device=x.device where it does"
    return Obstacle(Verdict.INVALID, reason) if _TWO_DEVICES.search(failure.text) else None


def _submodule(path: str) -> str:
    return attribute_path("op", path) if "[" in path else f"op.get_submodule({literal(path)})"


def _mark(tensor: str, sharding: Partition, rank: int) -> str:
    parts = [tuple(part) if isinstance(part, list) else part for part in sharding]
    return f"spmd.mark_sharding({tensor}, mesh, {literal((*parts, *[None] * (rank - len(parts))))})"
