"""JAX functions and Flax NNX modules."""

import math

from opspec.backends.frameworks.base import (
    Form,
    Framework,
    attribute_path,
    device_named,
    pcc_assertion,
    scaled,
    slices,
)
from opspec.core.case import Input, Partition
from opspec.core.dtypes import is_float
from opspec.core.source import call, function, literal
from opspec.core.stage import Stage

_GRADIENTS = """
    def {name}(*inputs):
        def loss(*inputs):
            result = {inner}(*inputs)
            outputs = [a for a in jax.tree.leaves(result) if jnp.issubdtype(a.dtype, jnp.inexact)]
            # Uneven weights: under a plain sum the gradient of a softmax or a norm is zero.
            return sum((a.real.ravel() * jnp.cos(jnp.arange(a.size))).sum() for a in outputs), result

        gradients, result = jax.grad(loss, range(len(inputs)), has_aux=True, allow_int=True)(*inputs)
        return result, [g for g in jax.tree.leaves(gradients) if g.dtype != jax.dtypes.float0]
"""


class Jax(Framework):
    to_bytes = "np.asarray(array).tobytes()"
    from_file = "np.fromfile(path, result.dtype).reshape(result.shape)"
    leaves = "jax.tree.leaves"

    def build(self, form: Form = "real") -> None:
        case = self.case
        self.start()
        if case.constructor:
            self._module(form)
        elif case.call:
            self.script.add(function("op", case.names, case.call))
        if case.grad:
            self.function = self.with_gradients(self.function)
        self.make_inputs(form)

    def start(self) -> None:
        case = self.case
        self.script.env.setdefault("JAX_PLATFORMS", "cpu")
        if any(item.dtype.endswith(("t64", "x128")) for item in case.inputs):
            self.script.env["JAX_ENABLE_X64"] = "1"
        if case.mesh:
            self.script.env["JAX_NUM_CPU_DEVICES"] = str(math.prod(case.mesh.values()))

    def make_inputs(self, form: Form) -> None:
        lines = [f"{item.variable} = {self._input(item, form)}" for item in self.case.inputs]
        seeded = any("rng." in line for line in lines)
        self.script.add(f"rng = np.random.default_rng({self.case.seed})" if seeded else "", *lines)

    def _module(self, form: Form) -> None:
        case = self.case
        lines = [
            f"op = {case.constructor}"
            if form == "real"
            else f"op = nnx.eval_shape(lambda: {case.constructor})"
        ]
        if parts := [attribute_path("op", path) for path in case.module_path]:
            lines.append(f"op = {parts[0] if len(parts) == 1 else call('nnx.Sequential', *parts)}")
        lines += [f"op.{'train' if case.train else 'eval'}()", "graphdef, nnx_state = nnx.split(op)"]
        if case.dtype != "float32":
            cast = "a.astype({})" if form == "real" else "a.update(dtype={})"
            cast = cast.format(f"jnp.{case.dtype}")
            lines.append(
                f"nnx_state = jax.tree.map(lambda a: {cast} if a.dtype == jnp.float32 else a, nnx_state)"
            )
        self.script.add(*lines)
        self.function, self.arguments = "stateless", ["nnx_state", *case.names]
        body = f"op = nnx.merge(graphdef, nnx_state)\n{case.call or call('op', *case.names)}"
        self.script.add(function(self.function, self.arguments, body))

    def with_gradients(self, name: str) -> str:
        outer = "with_gradients" if name != "reference" else "reference_gradients"
        self.script.define(_GRADIENTS.format(name=outer, inner=name))
        return outer

    def _input(self, item: Input, form: Form) -> str:
        shape, dtype, values = literal(item.shape), f"jnp.{item.dtype}", item.values
        if item.is_scalar:
            return literal(values)
        if form != "real":
            return f"jax.ShapeDtypeStruct({shape}, {dtype})"
        match item.fill:
            case "normal":
                text = scaled(f"rng.standard_normal({shape})", values["std"], values["mean"])
                text += f" + 1j * rng.standard_normal({shape})" if "complex" in item.dtype else ""
            case "uniform" | "integers":
                text = f"rng.{item.fill}({values['low']}, {values['high']}, {shape})"
            case "constant":
                text = f"np.full({shape}, {literal(values)})"
            case "literal":
                text = literal(values) if item.size else f"np.zeros({shape})"
            case _:
                text = f"{self._load(item)}{slices(item)}.reshape({shape})"
        return f"jax.device_put(np.asarray({text}, {dtype}))"  # jnp.asarray would compile for each new shape

    def _load(self, item: Input) -> str:
        name, key = item.values["path"], item.values.get("key")
        path = self.script.attach(name)
        if name.endswith(".npy"):
            return f"np.load({path})"
        if name.endswith(".safetensors"):
            return f'safe_open({path}, "flax").get_tensor({literal(key or item.name)})'
        return f"torch.load({path}){f'[{literal(key)}]' if key else ''}.double().numpy()"

    def reference_lines(self, name: str) -> list[str]:
        arguments = self.case.variables if self.case.reference else self.arguments
        if self.case.reference_dtype:
            floats = {item.name for item in self.case.inputs if is_float(item.dtype)}
            arguments = [f"{n}.astype(jnp.float32)" if n in floats else n for n in arguments]
        return [f"expected = jax.block_until_ready({call(name, *arguments)})"]

    def trace(self) -> None:
        lines = [*self.mesh_lines("jax.devices()"), f"expected = {self._traced()}.out_info"]
        self.script.stage(Stage.REFERENCE, *lines)

    def mesh_lines(self, devices: str) -> list[str]:
        if not (mesh := self.case.mesh):
            return []
        grid = f"np.reshape({devices}[:{math.prod(mesh.values())}], {literal(tuple(mesh.values()))})"
        return [f"mesh = Mesh({grid}, {literal(tuple(mesh))})"]

    def _traced(self, **keywords: str | None) -> str:
        case = self.case
        if case.mesh:
            parts = [None] * bool(case.constructor) + [item.sharding for item in case.inputs]
            keywords["in_shardings"] = f"[{', '.join(_sharding(part or []) for part in parts)}]"
            keywords["out_shardings"] = _sharding(case.output_sharding) if case.output_sharding else None
        return call(f"{call('jax.jit', self.function, **keywords)}.trace", *self.arguments)

    def use_platform(self, platform: str) -> None:
        """Call before `build`: the inputs and the reference stay on the CPU."""
        if platform != "cpu":
            self.script.env["JAX_PLATFORMS"] = f"cpu,{platform}"
            self.script.device = device_named(platform)

    def compile_and_run(self, platform: str, options: dict[str, object]) -> None:
        devices = "jax.devices()" if platform == "cpu" else f"jax.devices({literal(platform)})"
        lines = self.mesh_lines(devices)
        if not lines and platform != "cpu":
            names = ", ".join(self.arguments)
            lines = [f"{names} = jax.device_put({f'({names})' if ',' in names else names}, {devices}[0])"]
        for item in self.case.inputs:
            if item.order:
                layout = f"Format(Layout({literal(tuple(item.order))}), {item.name}.sharding)"
                lines.append(f"{item.name} = jax.device_put({item.name}, {layout})")
        traced = self._traced(compiler_options=literal(options) if options else None)
        self.script.stage(Stage.TRACE, *lines, f"traced = {traced}")
        self.script.stage(Stage.COMPILE, "compiled = traced.lower().compile()")
        self.script.stage(Stage.RUN, f"actual = jax.block_until_ready({call('compiled', *self.arguments)})")

    def export(self, form: Form) -> None:
        lines = [*self.mesh_lines("jax.devices()"), f"traced = {self._traced(keep_unused='True')}"]
        lines.append("mlir = traced.lower().as_text()")
        if form == "real":
            lines.append(f"arguments = jax.tree.leaves([{', '.join(self.arguments)}])")
            lines.append("results = jax.tree.leaves(traced.out_info)")
        self.script.stage(Stage.TRACE, *lines)

    def check_lines(self, pcc: float | None) -> list[str]:
        # A Python or NumPy number in the result has 64 bits until it has passed through jit.
        want = "np.asarray(want, jnp.result_type(want))" if self.checks_dtype else "np.asarray(want)"
        lines = [f"got, want = np.asarray(got), {want}", *self.form_checks()]
        widen = "got, want = (a.astype(np.promote_types(a.dtype, float)) for a in (got, want))"
        assert_close = "np.testing.assert_allclose(got, want, {})"
        if pcc is None and not self.given_tolerance:
            return [
                *lines,
                "rtol = atol = 0",
                "if jnp.issubdtype(got.dtype, jnp.inexact):",
                "    # Rounding may cost a share of each value, or of the typical one near zero.",
                f"    rtol = max({self.rtol}, 4 * float(jnp.finfo(got.dtype).eps))",
                f"    {widen}",
                "    sizes = np.abs(want[np.isfinite(want) & (want != 0)])",
                "    atol = 2 * rtol * (np.median(sizes) if sizes.size else 1)",
                assert_close.format("rtol=rtol, atol=atol"),
            ]
        lines += [widen, *([assert_close.format(self.given_tolerance)] if self.given_tolerance else [])]
        if pcc is None:
            return lines
        return [
            *lines,
            'assert (np.isnan(got) == np.isnan(want)).all(), "NaN in other places"',
            "# PCC is undefined for constant output, so values that are close pass without it.",
            "if not np.allclose(got, want, rtol=0.01, atol=1e-6, equal_nan=True):",
            "    pcc = np.corrcoef(got[np.isfinite(want)], want[np.isfinite(want)])[0, 1].real",
            f"    {pcc_assertion(pcc)}",
        ]


def _sharding(partition: Partition) -> str:
    parts = (literal(tuple(part) if isinstance(part, list) else part) for part in partition)
    return f"NamedSharding(mesh, {call('P', *parts)})"
