"""The lines that make a torch op's inputs."""

from opspec.backends.frameworks.base import Form, scaled, slices
from opspec.core.case import Input
from opspec.core.dtypes import is_inexact
from opspec.core.script import Script
from opspec.core.source import call, literal


def lines(script: Script, inputs: list[Input], form: Form) -> list[str]:
    from_files = [item for item in inputs if item.fill == "file" and form == "real"]
    loads, stored = _read_files(script, from_files)
    return [*loads, *(f"{item.variable} = {_input(script, item, form, stored)}" for item in inputs)]


def _read_files(script: Script, inputs: list[Input]) -> tuple[list[str], dict[str, str]]:
    """Lines that open each file of many tensors once, and the expression for each input's whole tensor."""
    opened: dict[str, str] = {}  # the expression that opens it, and the one for it afterwards
    stored: dict[str, str] = {}
    seen: set[str] = set()
    for item in inputs:
        name, key = item.values["path"], item.values.get("key")
        path = script.attach(name)
        if name.endswith(".npy"):
            stored[item.variable] = f"torch.from_numpy(np.load({path}))"
        elif name.endswith(".pt") and not key:
            stored[item.variable] = f'torch.load({path}, map_location="cpu").detach()'
        else:
            load = f'torch.load({path}, map_location="cpu")' if name.endswith(".pt") else f"load_file({path})"
            tensor = f"{opened.setdefault(load, f'stored[{len(opened)}]')}[{literal(key or item.name)}]"
            # Each input has memory of its own, as it would on a device.
            stored[item.variable] = tensor + ".detach().clone()" * (tensor in seen or name.endswith(".pt"))
            seen.add(tensor)
    return [f"stored = [{', '.join(opened)}]"] * bool(opened), stored


def _input(script: Script, item: Input, form: Form, stored: dict[str, str]) -> str:
    shape, dtype = literal(item.shape), f"torch.{item.dtype}"
    if item.is_scalar:
        return literal(item.values)
    if form == "placeholder":
        # torch_xla cannot shard a placeholder, and has none of float8.
        empty = f"torch.zeros({shape}, dtype={dtype})"
        if "float8" in item.dtype and not script.case.mesh:
            return f"{empty}.to(torch_xla.device())"
        return empty if script.case.mesh else f"placeholder({shape}, {dtype})"
    text = (
        f'torch.empty({shape}, dtype={dtype}, device="meta")' if form == "abstract" else _fill(item, stored)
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


def _fill(item: Input, stored: dict[str, str]) -> str:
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
            return f"torch.tensor({literal(values)}, dtype={dtype})" + f".reshape({shape})" * (not item.size)
    return f"{stored[item.variable]}{slices(item)}.reshape({shape}).to({dtype}).contiguous()"
