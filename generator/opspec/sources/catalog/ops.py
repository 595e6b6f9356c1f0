"""A framework's catalogue. A seed is one of its samples, as a spec."""

import fnmatch
import itertools
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from opspec.core.background import in_background
from opspec.core.errors import OpspecError, Unavailable, suggest
from opspec.core.spec import REMOVE, Spec
from opspec.experiment.listed import spec_keys
from opspec.inside import chains, jax_catalog, torch_catalog
from opspec.inside.record.listing import Listing
from opspec.sources.specs import files
from opspec.sources.specs.load import overridden
from opspec.sources.specs.overrides import Override
from opspec.trial.lab import Lab
from opspec.trial.remote import Remote
from opspec.trial.worker import Host

FRAMEWORKS = ("torch", "jax")
_OF_THE_SEED = ("framework", "op", "inputs", "imports", "reference", "expect", "dims", "where", "calls")
_SECONDS = 30  # for one case; they are small, and a hang holds up a worker for this long
_FUNCTIONAL = "nn.functional."


class Op(NamedTuple):
    name: str
    dtypes: list[str]  # that the framework takes on the CPU
    leaves_values_open: bool  # whether two right results may differ, as those of `empty` or `dropout` do


class Catalog:
    def __init__(self, lab: Lab, framework: str, overrides: Sequence[Override] = ()) -> None:
        if framework not in FRAMEWORKS:
            raise OpspecError(f"there is no catalogue {framework!r}; {suggest(framework, FRAMEWORKS)}")
        for override in overrides:
            if override.key[0] in _OF_THE_SEED:
                raise OpspecError(f"--set {'.'.join(override.key)}: the catalogue gives {override.key[0]}")
        text = f"framework: {framework}\nop: x + 1\ninputs: {{x: [2]}}\ncompile: {{timeout: {_SECONDS}}}"
        # The plainest op, with the settings that all seeds share.
        self.base = overridden(files.parse(text, Path(f"{framework}-catalog"))[0], overrides)
        self._lab, self._framework = lab, framework
        reader = torch_catalog if framework == "torch" else jax_catalog
        self._read_ops, self._read_listings = reader.ops, reader.listings
        # Importing a catalogue changes its framework's settings, so it has a server of its own.
        host = Host(lab.python, (("JAX_PLATFORMS", "cpu"),), f"{framework} catalogue")
        self._remote = Remote(lab.machine, host, (framework,))
        self._read_already: dict[str, list[str]] = {}
        self._ahead: Sequence[Op] = ()
        self._reading = threading.Lock()  # a second worker would import the catalogue again

    def ops(self, patterns: Sequence[str] = ()) -> list[Op]:
        """Those that match any pattern. `conv2d` and `F.conv2d` both match nn.functional.conv2d."""
        self._lab.toolchain.require(self._framework)
        if self._framework == "torch" and not self._lab.finds("expecttest"):
            raise Unavailable(
                f"torch's catalogue needs expecttest; `{self._lab.python} -m pip install expecttest`"
            )
        ops = [Op(**fields) for fields in self._remote.value(self._read_ops)]
        wanted = [pattern.strip() for given in patterns for pattern in given.split(",") if pattern.strip()]
        for pattern in wanted:
            if not any(_matches(op, pattern) for op in ops):
                hint = suggest(pattern, [op.name for op in ops])
                raise OpspecError(f"no op of {self._framework}'s catalogue matches {pattern!r}; {hint[:200]}")
        return [op for op in ops if not wanted or any(_matches(op, pattern) for pattern in wanted)]

    def read_ahead(self, ops: Sequence[Op]) -> None:
        """Returns at once, and reads their samples in this order. A later call takes its place."""
        self._ahead = ops
        still_wanted = itertools.takewhile(lambda _: self._ahead is ops, ops)
        in_background(lambda: [self._listings(op.name) for op in still_wanted])

    def seeds(self, op: Op) -> list[Spec]:
        """Empty if a spec cannot say any of its samples, as for sparse tensors."""
        return [self._spec(Listing.from_json(text)) for text in self._listings(op.name)]

    def links(self, op: Op) -> list[str]:
        """The seeds that can be a step of a chain: one expression, over any float32 tensor."""

        def is_link(listing: Listing) -> bool:
            first = next((item.entry for item in listing.inputs.values()), {})
            is_free = first.get("dtype") == "float32" and "literal" not in first.get("values", ())
            return is_free and not listing.steps and len(listing.results) == 1

        if "unsafe" in op.name:  # nothing checks its conditions, so a chain could break them unnoticed
            return []
        return [text for text in self._listings(op.name) if is_link(Listing.from_json(text))]

    def chain(
        self, links: list[list[str]], length: int, shape: list[int], seed: int
    ) -> tuple[Spec, list[int]] | None:
        """A valid program of up to `length` ops, from some links of each op; and which ops are in it."""
        built = self._remote.call(
            chains.build, framework=self._framework, ops=links, length=length, shape=shape, seed=seed
        ).value
        return (
            (self._spec(Listing.from_json(built["listing"])), built["used"])
            if built and built["used"]
            else None
        )

    def _listings(self, name: str) -> list[str]:
        if name not in self._read_already:
            with self._reading:
                if name not in self._read_already:
                    self._read_already[name] = self._remote.call(self._read_listings, name=name).value or []
        return self._read_already[name]

    def _spec(self, listing: Listing) -> Spec:
        keys, _ = spec_keys(listing, grad=False)
        inputs: dict[str, Any] = {
            name: {key: value for key, value in entry.items() if (key, value) != ("dtype", "float32")}
            for name, entry in keys.get("inputs", {}).items()
        }
        imports = keys.get("imports", REMOVE)
        return self.base.edit({("op",): keys["op"], ("inputs",): inputs or REMOVE, ("imports",): imports})


def _matches(op: Op, pattern: str) -> bool:
    """A name also stands for its variants: `div` for div.floor_rounding."""
    pattern = pattern.removeprefix("torch.").removeprefix("lax.").replace("F.", _FUNCTIONAL)
    names = op.name, op.name.removeprefix(_FUNCTIONAL)
    return any(fnmatch.fnmatchcase(name, glob) for name in names for glob in (pattern, f"{pattern}.*"))
