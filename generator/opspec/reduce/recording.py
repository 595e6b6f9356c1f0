"""Specs for parts of a recorded torch model: a run of its ops, or one of its layers."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from opspec.backends.registry import target_of
from opspec.core.case import bind
from opspec.core.spec import REMOVE, Spec

_NAME = re.compile(r"\bt\d+\b")
_INPUT_NAMES = "xyzuvw"


@dataclass(frozen=True)
class Recording:
    whole: Spec
    steps: list[dict[str, Any]]
    tensors: dict[str, dict[str, Any]]
    calls: list[dict[str, Any]]

    def distinct(self) -> list[int]:
        """The first step of each kind: a model repeats a few ops at a few shapes."""

        def kind(step: dict[str, Any]) -> str:
            forms = [
                [self.tensors[name][key] for key in ("shape", "dtype", "layout")] for name in step["reads"]
            ]
            return f"{_NAME.sub('', step['line'])} {forms}"

        return sorted({kind(step): n for n, step in reversed(list(enumerate(self.steps)))}.values())

    def apart(self, kept: Sequence[int]) -> Spec:
        """Each step on the inputs that it had in the model, so that none can hide another's failure."""
        case = bind(self.whole)
        barrier = target_of(case).barrier(case)
        read, steps = {name for step in self.steps for name in step["reads"]}, []
        for step in (self.steps[n] for n in kept):
            own = {name: f"{name}000000" for name in step["writes"] if name != "_"}
            line = _NAME.sub(lambda name, own=own: own.get(name[0], name[0]), step["line"])  # type: ignore[misc]
            if barrier:  # a graph of its own, with only the results that the model uses
                used = any(name in read for name in own)
                line += (
                    "".join(f"\ndel {own[name]}" for name in own if used and name not in read)
                    + f"\n{barrier}"
                )
            steps.append(step | {"line": line, "writes": list(own.values())})
            # As in the model, what it does not use is not computed.
            steps.append({"reads": [own[name] for name in own if name in read]})
        return replace(self, steps=steps).of_steps(range(0, len(steps), 2))

    def of_steps(self, kept: Sequence[int], captured: bool = True) -> Spec:
        steps = [self.steps[n] for n in kept]
        written = [name for step in steps for name in step["writes"] if name != "_"]
        read = list(dict.fromkeys(name for step in steps for name in step["reads"]))
        others = set(range(len(self.steps))) - set(kept)
        elsewhere = {name for n in others for name in self.steps[n]["reads"]}
        # What the model goes on to use; or, where it has no use for a step at all, that step's result.
        results = [name for name in written if name in elsewhere]
        unused = (s["writes"] for s in steps if not (elsewhere | set(read)).intersection(s["writes"]))
        results += [name for names in unused for name in names if name != "_"]
        inputs = [name for name in read if name not in written]
        lines = [step["line"] for step in steps]
        if lines[-1].startswith(f"{', '.join(results)} = ") and "\n" not in lines[-1]:
            lines[-1] = lines[-1].partition(" = ")[2]
        else:
            lines.append(", ".join(results))
        renamed = dict(zip(inputs, _INPUT_NAMES, strict=False)) | {
            n: f"h{k}" for k, n in enumerate(written, 1)
        }
        call = _NAME.sub(lambda name: renamed.get(name[0], name[0]), "\n".join(lines))
        return self._spec({"call": call}, inputs, captured).edit({("imports",): REMOVE})

    def forms(self, kept: Sequence[int]) -> Iterator[Spec]:
        """Ways to write these steps, those that need the least beside the spec first."""
        call = self.enclosing(kept)
        inputs = call and call["inputs"]
        is_layer = call and "layer" in call and call["end"] - call["start"] == len(kept)
        if not (call and is_layer and inputs and all(name in self.tensors for name in inputs)):
            yield self.of_steps(kept, captured=False)
            return
        if call["layer"]:
            yield self._spec({"constructor": call["layer"]["constructor"]}, inputs, False).edit(
                {("imports",): REMOVE}
            )
        op = {"constructor": self.whole.get("op", "constructor"), "weights": call["weights"]}
        if path := self.path(kept):
            yield self._spec(op | {"module_path": [path]}, inputs, captured=True)

    def enclosing(self, kept: Sequence[int]) -> dict[str, Any] | None:
        """The innermost call of a module that holds all these steps."""
        return next((c for c in reversed(self.calls) if c["start"] <= kept[0] and kept[-1] < c["end"]), None)

    def path(self, kept: Sequence[int]) -> str | None:
        inner, outer = (
            (self.enclosing(kept) or {}).get("path"),
            self.whole.get("op", "module_path", default=[]),
        )
        if len(outer) > 1 and inner:  # a list of paths ran as a Sequential
            index, _, inner = inner.partition(".")
            outer = [outer[int(index)]]
        return ".".join(filter(None, [*outer[:1], inner])) or None

    def _spec(self, op: dict[str, Any], inputs: Sequence[str], captured: bool) -> Spec:
        entries = {}
        for n, name in enumerate(inputs):
            tensor = self.tensors[name]
            entry = {key: tensor[key] for key in ("shape", "dtype", "layout") if tensor[key] is not None}
            if captured:
                entry["values"] = {"file": {"path": tensor["path"]}}
            elif tensor["range"]:
                entry["values"] = {"integers": dict(zip(("low", "high"), tensor["range"], strict=True))}
            entries[_INPUT_NAMES[n] if n < len(_INPUT_NAMES) else name] = entry
        gone = dict.fromkeys([("reference",), ("where",), ("dims",), ("output_sharding",)], REMOVE)
        return self.whole.edit({("op",): op, ("inputs",): entries, **gone})
