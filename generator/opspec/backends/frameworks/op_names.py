"""The names of ops that `draft` knows. A name in a log becomes code only if it is one of these."""

import re
from functools import cache
from importlib import resources

# What a program calls each namespace, if not what a spec does.
_LONG_FORMS = {"torch.nn.functional": "F", "nn.functional": "F", "jax.numpy": "jnp", "jax.lax": "lax"}
# ATen has thousands of ops, and `torch.ops.aten` gives nothing else. These few do more than compute.
_WITH_EFFECTS = re.compile(r"file|save|load\b|print|warn|seed|breakpoint", re.IGNORECASE)


@cache
def _names() -> dict[str, frozenset[str]]:
    text = resources.files(__package__).joinpath("op_names.txt").read_text()
    groups = (group.split() for group in text.split("\n\n")[1:])
    return {prefix.rstrip(":"): frozenset(names) for prefix, *names in groups}


def function_named(dotted: str) -> str | None:
    """As a spec writes it: `F.gelu` for `torch.nn.functional.gelu`. None unless it is a known op."""
    if dotted.startswith("torch.ops."):
        return operator_named(dotted)
    for long, short in _LONG_FORMS.items():
        dotted = short + dotted.removeprefix(long) if dotted.startswith(f"{long}.") else dotted
    prefix, _, name = dotted.rpartition(".")
    return dotted if prefix != "method" and name in _names().get(prefix, ()) else None


def is_method(name: str) -> bool:
    return name in _names()["method"]


def operator_named(dotted: str) -> str | None:
    """`torch.ops.aten.view.dtype` for `aten.view.dtype`."""
    dotted = dotted.removeprefix("torch.ops.")
    name = r"_{0,2}[a-z][a-z0-9_]{0,60}(?<!__)|__i?(?:and|or|xor|[lr]shift)__"
    is_operator = re.fullmatch(rf"(?:aten|prims)\.(?:{name})(?:\.[A-Za-z]\w{{0,40}})?", dotted, re.ASCII)
    return f"torch.ops.{dotted}" if is_operator and not _WITH_EFFECTS.search(dotted) else None


def torch_function(name: str, *namespaces: str) -> str | None:
    """For a name that is printed without its module: the first namespace that has it, or else ATen."""
    known = (function_named(f"{namespace}.{name}") for namespace in namespaces)
    return next(filter(None, known), None) or operator_named(f"aten.{name}")
