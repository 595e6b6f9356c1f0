"""A listing: a program as a recorder writes it down. It imports no framework, so opspec reads it too.

Values have numbers in place of names, since good names are known only once the program is whole.
In code, `$3` is value 3. `$d3` is the same value at a place that no gradient flows back from.
`$device` is the device that the program runs on.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

VALUE = re.compile(r"\$(d?)(\d+)")
DEVICE = "$device"


class Unwritable(Exception):
    """A spec has no way to say this."""


@dataclass
class Input:
    name: str  # a wish; it may be taken, or be no Python name
    entry: dict[str, Any]  # as under a spec's `inputs`, with values that only resemble the real ones
    file: str | None = None  # holds the real values
    is_weight: bool = False


@dataclass
class Step:
    code: str  # an expression, or a statement that gives no value
    writes: list[int] = field(default_factory=list)
    unpacks: bool = False  # whether the code gives a sequence, even if of one value
    module: str | None = None
    source: str | None = None
    body: list[Step] = field(default_factory=list)  # if the code is the head of a function
    changes: list[int] = field(default_factory=list)  # the values that it writes into
    is_view: bool = False  # whether its results share memory with what it reads

    @property
    def reads(self) -> list[int]:
        return numbers_in(self.code) + [number for step in self.body for number in step.reads]


@dataclass
class Listing:
    inputs: dict[int, Input] = field(default_factory=dict)
    steps: list[Step] = field(default_factory=list)
    results: list[str] = field(default_factory=list)  # the code of each
    imports: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # ops that cannot be written; their results are inputs
    reads_values: bool = False  # whether its shapes or its course depend on the values of its inputs
    count: int = 0

    def new_value(self) -> int:
        self.count += 1
        return self.count

    def add_input(self, item: Input) -> int:
        number = self.new_value()
        self.inputs[number] = item
        return number

    def leading_to(self, results: Iterable[int]) -> Listing:
        """Only what these values depend on, which includes writes into them through a view."""
        owner: dict[int, int] = {}  # of each view's memory
        for step in self.steps:
            if step.is_view and (reads := step.reads):
                owner.update(dict.fromkeys(step.writes, owner.get(reads[0], reads[0])))
        results = list(results)
        needed, kept = {*results, *(owner.get(number, number) for number in results)}, []
        for step in reversed(self.steps):
            if needed.intersection([*step.writes, *(owner.get(number, number) for number in step.changes)]):
                kept.append(step)
                needed.update(n for number in step.reads for n in (number, owner.get(number, number)))
        inputs = {number: item for number, item in self.inputs.items() if number in needed}
        return replace(self, inputs=inputs, steps=kept[::-1], results=[f"${number}" for number in results])

    def without_idle_inputs(self) -> Listing:
        """Drops the inputs that no step reads, and the results that are only such an input."""
        read = {number for step in self.steps for number in step.reads}
        idle = {f"${number}" for number in self.inputs}
        results = [code for code in self.results if code not in idle] or self.results
        read.update(numbers_in(" ".join(results)))
        return replace(
            self, inputs={n: item for n, item in self.inputs.items() if n in read}, results=results
        )

    def outline(self) -> str:
        """The same text for the same program, whatever the numbers and the contents of its values."""
        places: dict[str, int] = {}
        codes = [
            *(f"{step.code} {sequence(f'${n}' for n in step.writes)}" for step in self.steps),
            *self.results,
        ]
        text = VALUE.sub(lambda found: str(places.setdefault(found[2], len(places))), "\n".join(codes))
        inputs = (self.inputs[int(number)].entry for number in places if int(number) in self.inputs)
        forms = [(entry.get("shape"), entry.get("dtype")) for entry in inputs]
        return f"{text} {forms}"

    def to_json(self) -> str:
        return json.dumps(self, default=vars)

    @classmethod
    def from_json(cls, text: str) -> Listing:
        def step_of(data: dict[str, Any]) -> Step:
            return replace(Step(**data), body=[step_of(inner) for inner in data["body"]])

        data = json.loads(text)
        inputs = {int(number): Input(**item) for number, item in data["inputs"].items()}
        return cls(**data | {"inputs": inputs, "steps": [step_of(step) for step in data["steps"]]})


def numbers_in(code: str) -> list[int]:
    return [int(number) for _, number in VALUE.findall(code)]


def string(text: str) -> str:
    """A literal in which nothing can be taken for a value, or for a comment."""
    escaped = text.encode("unicode_escape").decode()
    return '"' + escaped.replace('"', '\\"').replace("$", "\\x24").replace("#", "\\x23") + '"'


def number(value: bool | int | float | complex) -> str:
    if isinstance(value, complex):
        return f"complex({number(value.real)}, {number(value.imag)})"
    is_finite = not isinstance(value, float) or abs(value) < float("inf")
    return repr(value) if is_finite else f'float("{value}")'


def sequence(items: Iterable[str], brackets: str = "()") -> str:
    items = list(items)
    comma = "," if len(items) == 1 and brackets == "()" else ""
    return f"{brackets[0]}{', '.join(items)}{comma}{brackets[1]}"
