"""A program: the op of a spec, as a list of steps over named values. It is the same for every framework.

    h = x.softmax(-1)             a step that reads x and writes h
    best = torch.cummax(h, -1)    a step that reads h and writes best
    best                          the result

A *slice* keeps some of the steps. Keeping only the second makes `h` an input. Keeping only the first
makes `h` a result.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from opspec.core.origin import Origin


@dataclass(frozen=True)
class Tensor:
    """A value that can become an input."""

    shape: tuple[int, ...]
    dtype: str
    layout: tuple[int, ...] | None = None  # the dimensions from outermost to innermost, unless row-major
    path: str | None = field(default=None, compare=False)  # a .npy file with the values that it had
    bounds: tuple[int, int] | None = field(default=None, compare=False)  # of integers: least, and above most
    sharding: Any = field(default=None, compare=False)


@dataclass(frozen=True, eq=False)
class Step:
    op: str  # what it calls, as torch.cummax. Empty for a step that makes no tensor, such as an import
    code: str  # for the writer of its language. It names values only by their place in `reads` and `writes`
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    origin: Origin = field(default_factory=Origin)


@dataclass(frozen=True)
class Program:
    steps: tuple[Step, ...]
    results: tuple[str, ...]
    tensors: Mapping[str, Tensor]  # any other value, such as a function, stays with the step that writes it

    @cached_property
    def ops(self) -> list[Step]:
        return [step for step in self.steps if step.op]

    @cached_property
    def inputs(self) -> list[str]:
        written = set(_writes(self.steps))
        return _once(name for name in (*_reads(self.steps), *self.results) if name not in written)

    @property
    def origin(self) -> Origin:
        """The innermost module that holds every op, and the line of the last."""
        paths = [(step.origin.module_path or "").split(".") for step in self.ops]
        shared = []
        for parts in zip(*paths, strict=False):
            if len(set(parts)) > 1:
                break
            shared.append(parts[0])
        return Origin(".".join(shared) or None, self.ops[-1].origin.source if self.ops else None)

    def slice(self, kept: Collection[Step]) -> "Program":
        """The results are the values that the rest of the program would have used."""
        steps = self._with_what_they_need(kept)
        chosen = set(steps)
        wanted = {*self.results, *_reads(step for step in self.steps if step not in chosen)}
        results = [name for name in _writes(step for step in steps if step.op) if name in wanted]
        # A step whose result nothing uses may still fail, or change what it reads.
        last = steps[-1].writes or [name for name in steps[-1].reads if name in self.tensors]
        return Program(steps, tuple(results or last), self.tensors)

    def without(self, removed: Collection[Step], computes_their_operands: bool) -> "Program":
        """The same results, as far as they are left. What the removed steps gave become inputs."""
        steps = self._with_what_they_need([step for step in self.ops if step not in removed])
        written = set(_writes(steps))
        results = [*self.results, *(_reads(removed) if computes_their_operands else ())]
        return self._serving(steps, [name for name in results if name in written])

    def apart(self, kept: Iterable[Step]) -> "Program":
        """Each step alone, on the values that it had in this program, so that none can affect another."""
        steps, results, tensors = list[Step](), list[str](), dict(self.tensors)
        for n, step in enumerate(kept):
            alone = self.slice([step])
            # In-place steps would change a shared input, so each gets its own.
            values = [*_writes(alone.steps), *(name for name in alone.inputs if name in self.tensors)]
            own = {name: f"{name}#alone{n}" for name in values}
            tensors |= {own[name]: self.tensors[name] for name in own if name in self.tensors}
            steps += [_renamed(each, own, own) for each in alone.steps]
            results += [own.get(name, name) for name in alone.results]
        return Program(tuple(steps), tuple(results), tensors)

    def bypass(self, step: Step, operand: str) -> "Program":
        """Without this step: what used its result uses its operand. `sqrt(abs(x))` becomes `sqrt(x)`."""
        names = dict.fromkeys(step.writes, operand)
        steps = [_renamed(other, names, {}) for other in self.steps if other is not step]
        return self._serving(steps, [names.get(name, name) for name in self.results])

    def only_for(self, results: Iterable[str]) -> "Program":
        return self._serving(self.steps, results)

    def distinct(self) -> dict[Step, list[Step]]:
        """A model repeats a few ops at a few shapes. Gives the first of each, with all that equal it."""
        groups: dict[object, list[Step]] = {}
        for step in self.ops:
            forms = tuple(self.tensors.get(name, name) for name in step.reads)
            groups.setdefault((step.code, forms), []).append(step)
        return {steps[0]: steps for steps in groups.values()}

    def _serving(self, steps: Sequence[Step], results: Iterable[str]) -> "Program":
        """A program of those steps that these results need."""
        results = tuple(_once(results))
        ever_used, wanted, kept = {*_reads(self.steps), *self.results}, set(results), []
        for step in reversed(steps):
            # One whose result was never used is there for its effect, as `x.add_(1)` is.
            if wanted.intersection(step.writes) or not ever_used.intersection(step.writes):
                wanted.update(step.reads)
                kept.append(step)
        return Program(tuple(reversed(kept)), results, self.tensors)

    def _with_what_they_need(self, kept: Collection[Step]) -> tuple[Step, ...]:
        chosen, missing = set(kept), set[str]()
        for step in reversed(self.steps):
            if step in chosen or missing.intersection(step.writes):
                chosen.add(step)
                missing.update(name for name in step.reads if name not in self.tensors)
        return tuple(step for step in self.steps if step in chosen)


def _reads(steps: Iterable[Step]) -> list[str]:
    return [name for step in steps for name in step.reads]


def _writes(steps: Iterable[Step]) -> list[str]:
    return [name for step in steps for name in step.writes]


def _once(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))


def _renamed(step: Step, reads: Mapping[str, str], writes: Mapping[str, str]) -> Step:
    return replace(
        step,
        reads=tuple(reads.get(name, name) for name in step.reads),
        writes=tuple(writes.get(name, name) for name in step.writes),
    )
