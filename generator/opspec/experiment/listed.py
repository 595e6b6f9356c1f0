"""From a recorder's listing to the keys of a spec."""

import builtins
import keyword
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from opspec.core.dtypes import is_inexact
from opspec.core.imports import ALIASES
from opspec.core.origin import Origin
from opspec.inside.record.listing import DEVICE, VALUE, Input, Listing, Step, numbers_in

_TAKEN = {*dir(builtins), *keyword.kwlist, *ALIASES["jax"], "op", "mesh", "torch_xla", "math", "_"}
_FILLERS = {"self", "fn", "L", "G", "params", "_modules", "_parameters", "_buffers", "args", "kwargs"}


def spec_keys(
    listing: Listing, grad: bool, taken: Iterable[str] = ()
) -> tuple[dict[str, Any], dict[str, Input]]:
    """`op`, `inputs` and `imports`; and each input by its name. No value gets a name that is `taken`."""
    writer = _Writer(listing, grad, taken)
    call = "\n".join([*writer.lines(listing.steps), writer.results()])
    entries = {
        name: item.entry | ({"values": {"file": {"path": item.file}}} if item.file else {})
        for name, item in writer.inputs.items()
    }
    keys = {"op": {"call": call}, "inputs": entries, "imports": listing.imports}
    return {key: value for key, value in keys.items() if value}, writer.inputs


def short_name(path: str) -> str:
    """`q_proj_weight` for `layers.0.attn.q_proj.weight`, `stem_0_bias` for `stem.0.bias`."""
    path = re.sub(r"\.(?:raw_)?value$", "", path)  # of a Flax variable
    words = [word for word in re.findall(r"\w+", path, re.ASCII) if word not in _FILLERS]
    start = -3 if len(words) > 2 and words[-2].isdigit() else -2
    name = "_".join(words[start:]).strip("_")
    return name if name[:1].isalpha() else f"p{name}" if "_" in name else "x"


class _Writer:
    def __init__(self, listing: Listing, grad: bool, taken: Iterable[str]) -> None:
        self._listing = listing
        self._read = {n for step in listing.steps for n in step.reads} | set(
            numbers_in(" ".join(listing.results))
        )
        self._taken = _TAKEN | {*taken} | {module.partition(".")[0] for module in listing.imports}
        self._uses = Counter[str]()
        inputs = sorted(listing.inputs.items(), key=lambda pair: pair[1].is_weight)  # the data first
        self._names = {number: self._free(_wish(item)) for number, item in inputs}
        self.inputs = {self._names[number]: item for number, item in inputs}
        # With `grad`, a script asks for the gradient of every float input, which the model may not have done.
        self._has_gradient = {
            number
            for number, item in listing.inputs.items()
            if grad and is_inexact(item.entry.get("dtype", "int64"))
        }

    def lines(self, steps: Iterable[Step]) -> Iterator[str]:
        for step in steps:
            if step.body:
                self._names[numbers_in(step.code)[0]] = self._numbered("body")
            code, reads = self._code(step.code), VALUE.findall(step.code)
            if any(not is_cut and int(number) in self._has_gradient for is_cut, number in reads):
                self._has_gradient.update(step.writes, step.changes)
            targets = [self._name(n) if n in self._read else "_" for n in step.writes]
            if set(targets) == {"_"}:
                targets = [self._name(number) for number in step.writes]
            comma = "," if step.unpacks and len(targets) == 1 else ""
            statement = f"{', '.join(targets)}{comma} = {code}" if targets else code
            yield statement + Origin(_plain_path(step.module), step.source).comment
            yield from (f"    {line}" for line in self.lines(step.body))

    def results(self) -> str:
        return ", ".join(map(self._code, self._listing.results)) or "()"

    def _code(self, code: str) -> str:
        def name(found: re.Match[str]) -> str:
            is_cut = found[1] and int(found[2]) in self._has_gradient
            return self._name(int(found[2])) + (".detach()" if is_cut else "")

        if DEVICE in code:
            code = code.replace(DEVICE, f"{self._tensor_near(code)}.device")
        return VALUE.sub(name, code)

    def _tensor_near(self, code: str) -> str:
        """Any tensor tells the device. One that the statement reads anyway ties it to nothing else."""
        if first := re.match(r"\$d?(\d+)\.", code):
            return self._name(int(first[1]))
        if not any("shape" in item.entry for item in self.inputs.values()):
            self.inputs[self._free("x")] = Input("x", {"shape": []})
        return next(name for name, item in self.inputs.items() if "shape" in item.entry)

    def _name(self, number: int) -> str:
        if number not in self._names:
            self._names[number] = self._numbered("h")
        return self._names[number]

    def _free(self, wish: str) -> str:
        if wish in self._taken:
            self._uses[wish] = self._uses[wish] or 1  # the second x is x2
            return self._numbered(wish + "_" if wish[-1].isdigit() else wish)
        self._taken.add(wish)
        return wish

    def _numbered(self, stem: str) -> str:
        self._uses[stem] += 1
        while (name := f"{stem}{self._uses[stem]}") in self._taken:
            self._uses[stem] += 1
        self._taken.add(name)
        return name


def _wish(item: Input) -> str:
    if item.name == "input":  # as torch.nn's layers call it
        return "x"
    return item.name if item.name.isidentifier() and item.name.isascii() else short_name(item.name)


def _plain_path(path: str | None) -> str | None:
    """A key of a ModuleDict may be any text."""
    return re.sub(r"[^\w.\[\]/-]", "_", path) if path else None
