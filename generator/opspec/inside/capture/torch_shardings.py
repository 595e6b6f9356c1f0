"""Remembers what a script has told torch_xla's mark_sharding."""

from __future__ import annotations

from typing import Any

from torch.utils.weak import WeakIdKeyDictionary


class Shardings:
    def __init__(self) -> None:
        self.mesh: dict[str, int] = {}
        self._partitions = WeakIdKeyDictionary()

    def mark(self, tensor: Any, mesh: Any, partition: Any) -> None:
        names = [str(name) for name in mesh.axis_names or (f"axis{n}" for n in range(len(mesh.mesh_shape)))]

        def named(part: Any) -> Any:
            if isinstance(part, (tuple, list)):
                return [named(axis) for axis in part]
            return names[part] if isinstance(part, int) else part

        self.mesh = {name: int(size) for name, size in zip(names, mesh.mesh_shape, strict=True)}
        self._partitions[tensor] = named(partition)

    def of(self, tensor: Any) -> dict[str, Any]:
        """For the tensor's entry under a spec's `inputs`."""
        partition = self._partitions.get(tensor)
        return {"sharding": partition} if partition and any(partition) else {}
