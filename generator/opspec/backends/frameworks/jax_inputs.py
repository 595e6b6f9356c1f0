"""The lines that make a jax or MLIR op's inputs."""

from opspec.backends.frameworks.base import Form, scaled, slices
from opspec.core.case import Input
from opspec.core.script import Script
from opspec.core.source import literal


def lines(script: Script, inputs: list[Input], form: Form) -> list[str]:
    opened: dict[str, str] = {}  # for each file of many tensors: what opens it, and what stands for it then
    made = [f"{item.variable} = {_input(script, item, form, opened)}" for item in inputs]
    seeded = form == "real" and any(item.fill in ("normal", "uniform", "integers") for item in inputs)
    rng = [f"rng = np.random.default_rng({script.case.seed})"] * seeded
    return [*rng, *[f"stored = [{', '.join(opened)}]"] * bool(opened), *made]


def _input(script: Script, item: Input, form: Form, opened: dict[str, str]) -> str:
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
            text = f"{_load(script, item, opened)}{slices(item)}.reshape({shape})"
    return f"jax.device_put(np.asarray({text}, {dtype}))"  # jnp.asarray would compile for each new shape


def _load(script: Script, item: Input, opened: dict[str, str]) -> str:
    name, key = item.values["path"], item.values.get("key")
    path = script.attach(name)
    if name.endswith(".npy"):
        return f"np.load({path})"
    if name.endswith(".safetensors"):
        file = opened.setdefault(f'safe_open({path}, "flax")', f"stored[{len(opened)}]")
        return f"{file}.get_tensor({literal(key or item.name)})"
    return f"torch.load({path}){f'[{literal(key)}]' if key else ''}.double().numpy()"
