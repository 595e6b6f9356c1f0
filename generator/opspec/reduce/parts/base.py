"""What the parts of a spec offer, in whichever language it is written."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

from opspec.core.code import free_names
from opspec.core.program import Program, Tensor
from opspec.core.spec import CODE_KEYS, REMOVE, Key, Spec


class Parts(ABC):
    def __init__(self, whole: Spec, program: Program) -> None:
        self.whole, self.program = whole, program

    @abstractmethod
    def spec(self, part: Program, barrier: str | None = None) -> Spec | None:
        """None if the part cannot stand alone. `barrier` is a statement that keeps its ops apart."""

    def _spec(self, part: Program, op: dict[str, Any], inputs: Mapping[str, Any]) -> Spec:
        origin = {key: value for key, value in part.origin._asdict().items() if value}
        changes: dict[Key, Any] = {("op",): op, ("inputs",): inputs or REMOVE, ("origin",): origin or REMOVE}
        if part.results != self.program.results:
            changes["output_sharding",] = REMOVE
        return tidied(self.whole.edit(changes))

    def _entry(self, tensor: Tensor) -> dict[str, Any]:
        """The input that stands for this value."""
        entry: dict[str, Any] = {"shape": list(tensor.shape)}
        if tensor.dtype != self.whole.data.get("dtype", "float32"):
            entry["dtype"] = tensor.dtype
        if tensor.layout:
            entry["layout"] = list(tensor.layout)
        if tensor.sharding:
            entry["sharding"] = tensor.sharding
        if tensor.path:
            entry["values"] = {"file": {"path": tensor.path}}
        elif tensor.bounds:
            entry["values"] = {"integers": dict(zip(("low", "high"), tensor.bounds, strict=True))}
        return entry


def names_in_code(spec: Spec) -> set[str]:
    return {name.id for key in CODE_KEYS for name in free_names(spec.get(*key, default=""))}


def tidied(spec: Spec) -> Spec:
    """Without the dims, and the settings of `calls`, that nothing uses any more."""
    inputs = spec.data.get("inputs", {})
    numbers = [dim for entry in inputs.values() for dim in entry["shape"]]
    numbers += [
        end for entry in inputs.values() for end in entry.get("values", {}).get("integers", {}).values()
    ]
    numbers += spec.data.get("where", ())
    used = names_in_code(spec) | {name.id for text in numbers for name in free_names(str(text).strip())}
    spec = spec.edit({("dims", name): REMOVE for name in spec.dims.keys() - used})
    if "calls" not in spec.data:
        return spec
    known = {*inputs, *spec.dims}
    calls = [{name: value for name, value in call.items() if name in known} for call in spec.data["calls"]]
    return spec.edit({("calls",): calls})
