"""PyTorch ops and modules."""

import math
import re

from opspec.backends.frameworks import torch_export
from opspec.backends.frameworks.base import Form, Framework, attribute_path, pcc_assertion, scaled, slices
from opspec.core.case import Input, Partition
from opspec.core.dtypes import is_float, is_inexact
from opspec.core.failure import Failure
from opspec.core.hooks import hook
from opspec.core.observation import Obstacle
from opspec.core.source import call, function, literal
from opspec.core.stage import Stage
from opspec.core.verdict import Verdict
from opspec.inside import torch_hooks

_TWO_DEVICES = re.compile(
    r"not an XLA tensor|Got: torch\.\w+Tensor"
    r"|Expected all tensors (?:to be on the same|in the given list)|two different devices"
)
_TENSORS = """
    def tensors(result):
        return [leaf for leaf in tree_leaves(result) if torch.is_tensor(leaf)]
"""
_GRADIENTS = """
    def {name}(*inputs):
        inputs = [t.detach().requires_grad_(t.is_floating_point() or t.is_complex()) for t in inputs]
        result = {inner}(*(t.clone() for t in inputs))
        outputs = [t for t in tensors(result) if t.requires_grad]
        sources = [t for t in {sources} if t.requires_grad]
        # Uneven weights: under a plain sum the gradient of a softmax or a norm is zero.
        weights = [torch.arange(t.numel(), device=t.device).cos().view(t.shape).to(t.dtype) for t in outputs]
        return result, torch.autograd.grad(outputs, sources, weights, materialize_grads=True)
"""


class Torch(Framework):
    to_bytes = "array.cpu().flatten().view(torch.uint8).numpy().tobytes()"
    from_file = "torch.from_file(str(path), size=result.numel(), dtype=result.dtype).view(result.shape)"
    leaves = "tensors"
    differentiated = ""  # with `grad`, the function inside `self.function`

    def build(self, form: Form = "real") -> None:
        case = self.case
        self.script.excuses.append(_tensor_on_the_cpu)
        if form == "real":
            self.script.add(f"torch.manual_seed({case.seed})")
        if case.constructor:
            self._module(form)
        if case.call:
            self.function = "forward" if case.constructor else "op"
            self.script.add(function(self.function, case.names, case.call))
        if case.grad:
            self.differentiated, self.function = self.function, self.with_gradients(self.function)
        self.script.add(*(f"{item.variable} = {self._input(item, form)}" for item in case.inputs))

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
            self.script.add(*lines)
            return
        if not case.loads_weights:
            lines = ['with torch.device("meta"):', *(f"    {line}" for line in lines)]
        if form == "abstract":
            self.script.setup.append("\n".join([*lines, 'op = op.to("meta")']))
        elif case.mesh:
            self.script.add(*lines, "op = op.to_empty(device=torch_xla.device())")
        else:
            self.script.add(*lines, "op._apply(lambda t: placeholder(t.shape, t.dtype))")

    def with_gradients(self, name: str) -> str:
        outer = "with_gradients" if name != "reference" else "reference_gradients"
        sources = "[*inputs, *op.parameters()]" if self.case.constructor else "inputs"
        self.script.define(_TENSORS)
        self.script.define(_GRADIENTS.format(name=outer, inner=name, sources=sources))
        return outer

    def _input(self, item: Input, form: Form) -> str:
        shape, dtype = literal(item.shape), f"torch.{item.dtype}"
        if item.is_scalar:
            return literal(item.values)
        if form == "placeholder":
            # torch_xla cannot shard a placeholder, and has none of float8.
            empty = f"torch.zeros({shape}, dtype={dtype})"
            if "float8" in item.dtype and not self.case.mesh:
                return f"{empty}.to(torch_xla.device())"
            return empty if self.case.mesh else f"placeholder({shape}, {dtype})"
        text = (
            f'torch.empty({shape}, dtype={dtype}, device="meta")' if form == "abstract" else self._fill(item)
        )
        if item.layout == "strided":
            return f"{text}.repeat_interleave(2, -1)[..., ::2]"
        if item.layout == "channels_last" and len(item.shape) == 4:
            return f"{text}.clone(memory_format=torch.channels_last)"
        if order := item.order:
            inverse = [order.index(axis) for axis in range(len(order))]
            # contiguous() would keep the stride of a dimension of size 1.
            dense = f"{text}.permute{literal(tuple(order))}.clone(memory_format=torch.contiguous_format)"
            return f"{dense}.permute{literal(tuple(inverse))}"
        return text

    def _fill(self, item: Input) -> str:
        shape, values, dtype = literal(item.shape), item.values, f"torch.{item.dtype}"
        match item.fill:
            case "normal" | "uniform":
                direct = is_inexact(item.dtype) and "float8" not in item.dtype
                sizes = ", ".join(map(str, item.shape)) or "()"
                named = dtype if direct and item.dtype != "float32" else None
                if item.fill == "normal":
                    drawn = call("torch.randn", sizes, dtype=named)
                    text = scaled(drawn, values["std"], values["mean"])
                else:
                    drawn = call("torch.rand", sizes, dtype=named)
                    text = scaled(drawn, values["high"] - values["low"], values["low"])
                needs_brackets = text != drawn and (not direct or item.layout != "contiguous")
                return (f"({text})" if needs_brackets else text) + ("" if direct else f".to({dtype})")
            case "integers":
                cast = "" if item.dtype == "int64" else f".to({dtype})"
                return f"torch.randint({values['low']}, {values['high']}, {shape}){cast}"
            case "constant":
                return f"torch.full({shape}, {literal(values)}, dtype={dtype})"
            case "literal":
                return f"torch.tensor({literal(values)}, dtype={dtype})" + f".reshape({shape})" * (
                    not item.size
                )
        path, key = self.script.attach(values["path"]), values.get("key")
        if values["path"].endswith(".npy"):
            loaded = f"torch.from_numpy(np.load({path}))"
        elif values["path"].endswith(".pt"):
            loaded = f'torch.load({path}, map_location="cpu")' + (f"[{literal(key)}]" if key else "")
        else:
            loaded = f"load_file({path})[{literal(key or item.name)}]"
        return f"{loaded}{slices(item)}.reshape({shape}).to({dtype}).contiguous()"

    def run(self, *lines: str) -> list[str]:
        """The lines, with autograd off where parameters would turn it on."""
        if self.case.grad or not self.case.constructor:
            return list(lines)
        return ["with torch.no_grad():", *(f"    {line}" for line in lines)]

    def reference_lines(self, name: str) -> list[str]:
        case = self.case
        widen = {item.variable for item in case.inputs if case.reference_dtype and is_float(item.dtype)}
        # The op may write to its inputs.
        copies = [
            f"{n}.to(torch.float32, copy=True)" if n in widen else f"copy.deepcopy({n})"
            for n in case.variables
        ]
        lines = self.run(f"expected = {call(name, *copies)}")
        if case.reference:
            lines.append("expected = [torch.as_tensor(leaf) for leaf in tree_leaves(expected)]")
        if case.reference_dtype and case.constructor:
            return ["op.float()", *lines, f"op.to(torch.{case.dtype})"]
        return lines

    def trace(self) -> None:
        self.script.stage(Stage.REFERENCE, *self.run(f"expected = {call(self.function, *self.arguments)}"))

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
        case = self.case
        lines = [f"device = {device}", *(["op = op.to(device)"] if case.constructor else [])]
        lines += [f"{item.variable} = {item.variable}.to(device)" for item in case.tensors]
        if case.mesh:
            ids, sizes = f"list(range({math.prod(case.mesh.values())}))", literal(tuple(case.mesh.values()))
            lines.append(f"mesh = spmd.Mesh({ids}, {sizes}, {literal(tuple(case.mesh))})")
            lines += [
                _mark(item.variable, item.sharding, len(item.shape)) for item in case.inputs if item.sharding
            ]
        return lines

    def shard_result(self, name: str) -> list[str]:
        sharding = self.case.output_sharding
        return [_mark(f"tensors({name})[0]", sharding, len(sharding))] if sharding else []

    def export(self, form: Form) -> None:
        torch_export.write(self, form)

    def define_tensors(self) -> None:
        self.script.define(_TENSORS)

    def watch(self, compiled: bool) -> None:
        """In a worker: starts each trial clean, and notices an op that never reached the compiler."""
        self.script.hooks.before = hook(torch_hooks.reset)
        self.script.hooks.passed = hook(torch_hooks.bypassed, compiled=compiled)

    def compare(self, default_pcc: float | None = None) -> None:
        self.script.define(_TENSORS)
        super().compare(default_pcc)

    def check_lines(self, pcc: float | None) -> list[str]:
        lines = [] if self.checks_dtype else ["want = want.to(got.dtype)"]
        if "float8" in f"{self.case.inputs} {self.case.call}":  # torch compares it only bit by bit
            lines.append("got, want = (t.cpu().float() if t.itemsize == 1 else t for t in (got, want))")
        assert_close = "torch.testing.assert_close(got.cpu(), want, {}, equal_nan=True)"
        if self.given_tolerance:
            lines.append(assert_close.format(self.given_tolerance))
        if pcc is not None:
            return [
                *lines,
                *self.form_checks(),
                "got, want = got.cpu().flatten().cdouble(), want.flatten().cdouble()"
                if any("complex" in item.dtype for item in self.case.inputs)
                else "got, want = got.cpu().flatten().double(), want.flatten().double()",
                'assert torch.equal(got.isnan(), want.isnan()), "NaN in other places"',
                "# PCC is undefined for constant output, so values that are close pass without it.",
                "if not torch.allclose(got, want, rtol=0.01, atol=1e-6, equal_nan=True):",
                "    pcc = torch.corrcoef(torch.stack([got, want])[:, want.isfinite()])[0, 1].real",
                f"    {pcc_assertion(pcc)}",
            ]
        if self.given_tolerance:
            return lines
        return [
            *lines,
            "rtol = atol = 0",
            "if want.is_floating_point() or want.is_complex():",
            "    # Rounding may cost a share of each value, or of the typical one near zero.",
            "    sizes = want.abs().double().nan_to_num(posinf=0)",
            f"    rtol = max({self.rtol}, 4 * torch.finfo(want.dtype).eps)",
            "    atol = 2 * rtol * sizes[sizes > 0].median().nan_to_num(1).item()",
            assert_close.format("rtol=rtol, atol=atol"),
        ]


def _tensor_on_the_cpu(failure: Failure) -> Obstacle | None:
    reason = "the call makes a tensor on the CPU; pass device=x.device where it does"
    return Obstacle(Verdict.INVALID, reason) if _TWO_DEVICES.search(failure.text) else None


def _submodule(path: str) -> str:
    return attribute_path("op", path) if "[" in path else f"op.get_submodule({literal(path)})"


def _mark(tensor: str, sharding: Partition, rank: int) -> str:
    parts = [tuple(part) if isinstance(part, list) else part for part in sharding]
    return f"spmd.mark_sharding({tensor}, mesh, {literal((*parts, *[None] * (rank - len(parts))))})"
