"""Builds a chain: a program of several ops, each of which the framework has accepted on real values.

Ops of the catalogue alternate with glue, which is what a compiler fuses them through: views, writes in
place, broadcasts and reductions.
"""

from __future__ import annotations

import importlib
import math
import random
import warnings
from typing import Any

import numpy as np

from .record.listing import DEVICE, VALUE, Input, Listing, Step

# `{x}` is the value in hand, `{y}` another that broadcasts to it, `{a}` and `{b}` are axes.
_GLUE = {
    "torch": [
        "{x}.transpose({a}, {b})", "{x}.flatten({a})", "{x}.unsqueeze({a})", "{x}[..., 1:]", "{x}[..., ::2]",
        "{x}[None].expand(2, *{x}.shape)", "{x}.select({a}, -1)", "{x}.flip({a})", "{x}.roll(1, {a})",
        "{x} + {y}", "{x} * {y}", "torch.where({y} > 0, {x}, -{x})", "torch.cat([{x}, {x} * 2], dim={a})",
        "{x}.sum({a})", "{x}.amax({a})", "{x}.mean({a}, keepdim=True)", "{x} - {x}.mean({a}, keepdim=True)",
        "{x}.cumsum({a})",
    ],
    "jax": [
        "jnp.swapaxes({x}, {a}, {b})", "{x}.reshape(-1)", "jnp.expand_dims({x}, {a})", "{x}[..., 1:]",
        "{x}[..., ::2]", "jnp.flip({x}, {a})", "jnp.roll({x}, 1, {a})", "{x} + {y}", "{x} * {y}",
        "jnp.where({y} > 0, {x}, -{x})", "jnp.concatenate([{x}, {x} * 2], axis={a})", "{x}.sum({a})",
        "{x}.max({a})", "{x} - {x}.mean({a}, keepdims=True)", "{x}.at[..., ::2].add(1)", "{x}.at[0].set(0)",
    ],
}  # fmt: skip
_WRITES = {"torch": ["{x}.add_(1)", "{x}.mul_({y})", "{x}[..., ::2].neg_()", "{x}[0].zero_()"], "jax": []}
_MODULES = {
    "torch": {"torch": "torch", "F": "torch.nn.functional"},
    "jax": {"jax": "jax", "jnp": "jax.numpy", "lax": "jax.lax", "np": "numpy"},
}
_MOST_ELEMENTS = 1 << 17
_LARGEST_VALUE = 1e4  # beyond it, a later op would only magnify rounding
_GLUE_ATTEMPTS = 4
_BRANCHES = 0.25  # how often a step starts from an earlier value


def build(framework: str, ops: list[list[str]], length: int, shape: list[int], seed: int) -> dict[str, Any]:
    """Each op has a few listings of one expression to try. Gives a listing, and which ops are in it."""
    warnings.simplefilter("ignore")
    chain, used = _Chain(framework, seed), []
    chain.start(shape)
    for place, texts in enumerate(ops):
        if len(chain.listing.steps) < length and any(chain.add_op(Listing.from_json(text)) for text in texts):
            used.append(place)
            if len(chain.listing.steps) < length:
                any(chain.add_glue() for _ in range(_GLUE_ATTEMPTS))
    return {"listing": chain.finished().to_json(), "used": used}


class _Chain:
    def __init__(self, framework: str, seed: int) -> None:
        self.listing = Listing()
        self._framework, self._random, self._numbers = (
            framework,
            random.Random(seed),
            np.random.default_rng(seed),
        )
        self._names = {name: importlib.import_module(path) for name, path in _MODULES[framework].items()}
        self._values: dict[int, Any] = {}
        self._floats: list[int] = []  # the values that a step may start from

    def start(self, shape: list[int]) -> None:
        self._floats.append(self._new_input({"shape": shape, "dtype": "float32"}))

    def finished(self) -> Listing:
        """Whatever no step reads is a result, and so is whatever is written into."""
        steps = self.listing.steps
        read = {number for step in steps for number in step.reads if not step.changes}
        shown = [n for step in steps for n in step.changes or step.writes if step.changes or n not in read]
        self.listing.results = [f"${number}" for number in dict.fromkeys(shown)]
        return self.listing.without_idle_inputs()

    def add_op(self, seed: Listing) -> bool:
        """The value in hand takes the place of the seed's first input, and the others follow its sizes."""
        (first, item), *others = seed.inputs.items()
        x, own = self._in_hand(), item.entry["shape"]
        shape = list(self._values[x].shape)
        sizes = dict(zip(reversed(own), reversed(shape), strict=False))
        numbers = {first: x}
        for number, other in others:
            entry = other.entry
            if "literal" not in entry.get("values", ()):
                wanted = shape if entry["shape"] == own else [sizes.get(n, n) for n in entry["shape"]]
                entry = entry | {"shape": wanted}
            if math.prod(entry["shape"]) > _MOST_ELEMENTS:
                return False
            numbers[number] = self._like(entry, x)
        code = VALUE.sub(lambda found: f"${numbers[int(found[2])]}", seed.results[0])
        added = self._add(Step(code.replace(DEVICE, f"${x}.device")))
        self.listing.imports += [name for name in seed.imports if added and name not in self.listing.imports]
        return added

    def add_glue(self) -> bool:
        x, writes = self._in_hand(), _WRITES[self._framework]
        template, shape = self._random.choice(_GLUE[self._framework] + writes), self._values[x].shape
        if not shape:
            return False
        a = self._random.randrange(len(shape))
        b = a - 1
        narrower = [self._random.choice([size, 1]) for size in shape[a:]]
        y = self._like({"shape": narrower, "dtype": "float32"}, x) if "{y}" in template else None
        code = template.format(x=f"${x}", y=f"${y}", a=a, b=b)
        return self._add(Step(code, changes=[x] * (template in writes)))

    def _in_hand(self) -> int:
        return self._random.choice(self._floats) if self._random.random() < _BRANCHES else self._floats[-1]

    def _like(self, entry: dict[str, Any], unlike: int) -> int:
        """An earlier value of this shape, or a new input."""
        fitting = [n for n in self._floats if list(self._values[n].shape) == entry["shape"] and n != unlike]
        return (
            self._random.choice(fitting)
            if fitting and entry["dtype"] == "float32"
            else self._new_input(entry)
        )

    def _new_input(self, entry: dict[str, Any]) -> int:
        number = self.listing.add_input(Input("x", entry))
        ((fill, given),) = entry.get("values", {"normal": {}}).items()
        if fill in ("uniform", "integers"):
            array = self._numbers.uniform(given["low"], given["high"], entry["shape"])
        else:
            array = self._numbers.normal(size=entry["shape"]) if fill == "normal" else np.array(given)
        array = np.broadcast_to(array, entry["shape"]).copy()
        library = self._names.get("jnp") or self._names["torch"]
        dtype = getattr(library, entry["dtype"])
        self._values[number] = library.asarray(array, dtype=dtype)
        return number

    def _add(self, step: Step) -> bool:
        """Only if the framework takes it, and it gives ordinary numbers."""
        values = {f"v{number}": value for number, value in self._values.items()}
        try:
            result = eval(VALUE.sub(r"v\2", step.code), self._names | values)
            if isinstance(result, (tuple, list)):
                result, step.code = result[0], f"{step.code}[0]"
            if not (0 < math.prod(result.shape) <= _MOST_ELEMENTS and abs(result * 1).max() < _LARGEST_VALUE):
                return False
        except Exception:
            return False
        if not step.changes:
            step.writes = [self.listing.new_value()]
            self._values[step.writes[0]] = result
            self._floats += step.writes * ("float" in str(result.dtype))
        self.listing.steps.append(step)
        return True
