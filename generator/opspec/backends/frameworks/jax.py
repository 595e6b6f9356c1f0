"""JAX functions and Flax modules."""

import math
import re
from collections.abc import Sequence

from opspec.backends.frameworks import jax_inputs
from opspec.backends.frameworks.base import (
    Form,
    Framework,
    arguments_of,
    attribute_path,
    device_named,
    indented,
    listed,
)
from opspec.core.case import Input, Partition
from opspec.core.dtypes import is_float
from opspec.core.source import call, function, literal
from opspec.core.stage import Stage

# The target computes the weights too, so they are exact in any dtype: its cosine, say, could be at fault.
_GRADIENTS = """
    def {name}(*inputs):
        def loss(*inputs):
            result = {inner}(*inputs)
            outputs = [a for a in jax.tree.leaves(result) if jnp.issubdtype(a.dtype, jnp.inexact)]
            # Uneven weights: under a plain sum the gradient of a softmax or a norm is zero.
            return sum((a.real.ravel() * (jnp.arange(a.size) % 13 - 6.5) / 8).sum() for a in outputs), result

        sources = range(len(inputs){but_dims})
        gradients, result = jax.grad(loss, sources, has_aux=True, allow_int=True)(*inputs)
        return result, [g for g in jax.tree.leaves(gradients) if g.dtype != jax.dtypes.float0]
"""
_STATELESS = '''
def stateless(nnx_state, *inputs):
    """What the module returns, and the parts of its state that it has changed."""
    op = nnx.merge(graphdef, jax.tree.map(lambda a: a, nnx_state))
    before = dict(jax.tree.leaves_with_path(nnx_state))
    result = forward(op, *inputs)
    after = jax.tree.leaves_with_path(nnx.state(op, nnx.Not(nnx.RngState)))
    return result, [a for path, a in after if a is not before.get(path)]
'''


class Jax(Framework):
    to_bytes = "np.asarray(array).tobytes()"
    from_file = "np.fromfile(path, result.dtype).reshape(result.shape)"
    eps = "float(jnp.finfo(got.dtype).eps) if jnp.issubdtype(got.dtype, jnp.inexact) else 0"
    numbers = """
        def numbers(array):
            is_narrow = jnp.issubdtype(array.dtype, jnp.floating) and array.itemsize < 4
            return array.astype(np.float32) if is_narrow else array
    """

    def build(self, form: Form = "real") -> None:
        case = self.case
        self.start()
        if case.code_reads_mesh:
            self.script.add(*self.mesh_lines('jax.devices("cpu")'))
        if case.call and not case.constructor:
            self.script.add(function("op", case.names, case.call))
        self.script.add(*jax_inputs.lines(self.script, self.all_inputs, form))
        if case.constructor:
            self._module(form)
        if case.grad:
            self.function = self.with_gradients(self.function)

    def start(self) -> None:
        case = self.case
        self.script.env.setdefault("JAX_PLATFORMS", "cpu")
        if any(item.dtype.endswith(("t64", "x128")) for item in case.tensors):
            self.script.env["JAX_ENABLE_X64"] = "1"
        if case.mesh:
            self.script.env["JAX_NUM_CPU_DEVICES"] = str(math.prod(case.mesh.values()))

    def _module(self, form: Form) -> None:
        case = self.case
        self.script.add(function("forward", ["op", *case.names], case.call or call("op", *case.names)))
        lines = [f"op = {case.constructor}"]
        if parts := [attribute_path("op", path) for path in case.module_path]:
            lines.append(f"op = {parts[0] if len(parts) == 1 else call('nnx.Sequential', *parts)}")
        is_nnx = re.match(r"(flax\.)?nnx\.", case.constructor or "")
        if not is_nnx:
            self.script.use("linen", "from flax import linen")
            rngs = f"rngs=nnx.Rngs({case.seed})"
            kept, for_init = (f", {rngs}", "") if case.train else ("", f", {rngs}")
            lines += [
                "if isinstance(op, linen.Module):  # it makes its parameters in its first call",
                f"    op = nnx.bridge.ToNNX(op{kept}).lazy_init(*inputs, method=forward{for_init})",
            ]
        if form != "real" or not is_nnx:
            self.script.add("def build(*inputs):", *indented(*lines, "return op"))
            inputs = [] if is_nnx else case.variables
            built = call("build", *inputs) if form == "real" else call("nnx.eval_shape", "build", *inputs)
            lines = [f"op = {built}"]
        lines += [f"op.{'train' if case.train else 'eval'}()", "graphdef, nnx_state = nnx.split(op)"]
        if case.dtype != "float32":
            cast = "a.astype({})" if form == "real" else "a.update(dtype={})"
            cast = cast.format(f"jnp.{case.dtype}")
            lines.append(
                f"nnx_state = jax.tree.map(lambda a: {cast} if a.dtype == jnp.float32 else a, nnx_state)"
            )
        self.script.add(*lines)
        self.script.add(_STATELESS)
        self.function, self.arguments = "stateless", ["nnx_state", *case.variables]

    def with_gradients(self, name: str) -> str:
        outer = "with_gradients" if name != "reference" else "reference_gradients"
        dims = sum(item.is_dim for item in self.case.inputs)  # they come last
        self.script.define(_GRADIENTS.format(name=outer, inner=name, but_dims=f" - {dims}" if dims else ""))
        return outer

    def reference_lines(self, name: str) -> list[str]:
        case, state = self.case, self._state if name == self.function else []
        if case.calls:
            calls = listed([listed(self._widened(inputs, arguments_of(inputs))) for inputs in case.calls])
            return self.guarded(self.calls_of("expected", call(name, *state, "*inputs"), calls))
        result = call(name, *state, *self._widened(case.inputs, case.variables))
        finished = self.outcome(result, "") if self.compares else f"jax.block_until_ready({result})"
        return self.guarded([f"expected = {finished}"])

    def _widened(self, inputs: Sequence[Input], texts: list[str]) -> list[str]:
        wide = [self.case.reference_dtype and is_float(item.dtype) and not item.is_scalar for item in inputs]
        return [
            f"{text}.astype(jnp.float32)" if is_wide else text
            for text, is_wide in zip(texts, wide, strict=True)
        ]

    @property
    def _state(self) -> list[str]:
        """The arguments that come before the inputs."""
        return self.arguments[: bool(self.case.constructor)]

    def outcome(self, result: str, inputs: str, *label: str) -> str:
        # A Python or NumPy number in the result has 64 bits until it has passed through jit.
        array = "np.asarray(a, jnp.result_type(a))" if self.checks_dtype else "np.asarray(a)"
        parameters, name = ("result, label", "{n}{label}") if label else ("result", "{n}")
        leaves = "enumerate(jax.tree.leaves(result))"
        self.script.define(
            f'def outcome({parameters}):\n    return {{f"result {name}": {array} for n, a in {leaves}}}'
        )
        return call("outcome", result, *label)

    def trace(self) -> None:
        calls = [[*self._state, *arguments_of(inputs)] for inputs in self.case.calls] or [self.arguments]
        results = listed([f"{call(f'{self._jitted()}.trace', *arguments)}.out_info" for arguments in calls])
        self.script.stage(Stage.REFERENCE, *self.mesh_lines("jax.devices()"), f"expected = {results}")

    def mesh_lines(self, devices: str) -> list[str]:
        if not (mesh := self.case.mesh):
            return []
        grid = f"np.reshape({devices}[:{math.prod(mesh.values())}], {literal(tuple(mesh.values()))})"
        return [f"mesh = Mesh({grid}, {literal(tuple(mesh))})"]

    def _jitted(self, **keywords: str | None) -> str:
        case = self.case
        if static := [n for n, item in enumerate(case.inputs, len(self._state)) if item.is_dim]:
            keywords["static_argnums"] = literal(static)
        if case.mesh:
            parts = [None] * bool(case.constructor) + [i.sharding for i in case.inputs if not i.is_dim]
            keywords["in_shardings"] = f"[{', '.join(_sharding(part or []) for part in parts)}]"
            keywords["out_shardings"] = _sharding(case.output_sharding) if case.output_sharding else None
        return call("jax.jit", self.function, **keywords)

    def _traced(self, **keywords: str | None) -> str:
        return call(f"{self._jitted(**keywords)}.trace", *self.arguments)

    def use_platform(self, platform: str) -> None:
        """Call before `build`: the inputs and the reference stay on the CPU."""
        if platform != "cpu":
            self.script.env["JAX_PLATFORMS"] = f"cpu,{platform}"
            self.script.device = device_named(platform)

    def compile_and_run(self, platform: str, options: dict[str, object]) -> None:
        devices = "jax.devices()" if platform == "cpu" else f"jax.devices({literal(platform)})"
        lines = self.mesh_lines(devices)
        if not lines and platform != "cpu":
            lines = self._moved_to(f"{devices}[0]")
        for item in self.case.tensors:
            if item.order:
                layout = f"Format(Layout({literal(tuple(item.order))}), {item.variable}.sharding)"
                lines.append(f"{item.variable} = jax.device_put({item.variable}, {layout})")
        keywords = {"compiler_options": literal(options) if options else None}
        if self.case.calls:
            self._compile_and_run_each(lines, self._jitted(**keywords))
            return
        self.script.stage(Stage.TRACE, *lines, f"traced = {self._traced(**keywords)}")
        self.script.stage(Stage.COMPILE, "compiled = traced.lower().compile()")
        self.script.stage(Stage.RUN, f"actual = jax.block_until_ready({call('compiled', *self.arguments)})")

    def _moved_to(self, device: str) -> list[str]:
        names = [*self._state, *(item.variable for item in self.case.tensors)]
        moved = [f"{name} = jax.device_put({name}, {device})" for name in names]
        return moved or [f'jax.config.update("jax_default_device", {device})']

    @property
    def _calls(self) -> str:
        return listed([listed([*self._state, *arguments_of(inputs)]) for inputs in self.case.calls])

    def _compile_and_run_each(self, lines: list[str], jitted: str) -> None:
        lines += [f"jitted = {jitted}", f"calls = {self._calls}"]
        self.script.stage(Stage.TRACE, *lines, "traced = [jitted.trace(*inputs) for inputs in calls]")
        self.script.stage(Stage.COMPILE, "compiled = [one.lower().compile() for one in traced]")
        self.script.stage(Stage.RUN, *self.calls_of("actual", "jitted(*inputs)", "calls"))

    def run_eagerly(self, platform: str) -> None:
        devices = f"jax.devices({literal(platform)})"
        lines = [] if platform == "cpu" else self._moved_to(f"{devices}[0]")
        if self.case.calls:
            lines += self.calls_of("actual", f"{self.function}(*inputs)", self._calls)
        else:
            lines.append(f"actual = jax.block_until_ready({call(self.function, *self.arguments)})")
        self.script.stage(Stage.RUN, *lines)

    def export(self, form: Form) -> None:
        lines = [*self.mesh_lines("jax.devices()"), f"traced = {self._traced(keep_unused='True')}"]
        lines.append("mlir = traced.lower().as_text()")
        if form == "real":
            scalars = [item.variable for item in self.case.inputs if item.is_scalar]
            arrays = [f"jnp.asarray({name})" if name in scalars else name for name in self.arguments]
            lines.append(f"arguments = jax.tree.leaves({listed(arrays)})")
            lines.append("results = jax.tree.leaves(traced.out_info)")
        self.script.stage(Stage.TRACE, *lines)


def _sharding(partition: Partition) -> str:
    parts = (literal(tuple(part) if isinstance(part, list) else part) for part in partition)
    return f"NamedSharding(mesh, {call('P', *parts)})"
