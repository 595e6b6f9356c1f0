"""Finds a first case with the expected failure, when the spec as it stands does not show it."""

import ast
import contextlib
import itertools
from collections.abc import Iterator

from opspec.core import code
from opspec.core.case import bind
from opspec.core.failure import Kind
from opspec.core.observation import Observation, Obstacle
from opspec.core.progress import Budget
from opspec.core.spec import CODE_KEYS, MISSING, Spec
from opspec.core.verdict import Verdict
from opspec.experiment.validity import Measure
from opspec.reduce import taking_apart
from opspec.reduce.numbers import minimize as search
from opspec.reduce.numbers.history import Answer, OutOfBudget, Reply
from opspec.reduce.parts.base import Parts
from opspec.reduce.passes.numbers import history_around
from opspec.reduce.passes.steps import failing_apart
from opspec.reduce.problem import Problem
from opspec.reduce.spaces import MOST_NUMBERS, template_of

_HUNT = Budget(seconds=300)
_RANKS = (2, 4, 3, 1, 5)  # the commonest first
_SIZES = (8, 33, 3, 1)  # a round one and an odd one, then those of a kernel
_MOST_GUESSES = 2000  # at valid shapes; each is a question to the framework, and no trial
_HUNTED_RANKS = 3
_TRIALS_PER_RANK = 150


def look_in_parts(problem: Problem, whole: Observation) -> None:
    """For a spec that fails in another way: that failure may come first, and hide the expected one.

    So may rounding. A deep model moves its own result by more than one wrong op does.
    """
    hidden_by_rounding = whole.obstacle and whole.failure and whole.failure.kind is Kind.VALUES
    if hidden_by_rounding and whole.failure and problem.is_same(whole.failure):
        problem.first = whole
    elif problem.original.data.get("expect", "pass") == "pass":  # then any failure of a part would count
        return
    with contextlib.suppress(OutOfBudget):
        for parts in taking_apart.coarse_to_fine(problem.experiment, problem.original, problem.scratch, True):
            if found := _failing_part(problem, parts):
                problem.adopt(found)
                if whole.finding:
                    problem.notes.append(
                        f"The whole spec fails in another way first: {whole.finding.headline}"
                    )
                return
    problem.first = None


def _failing_part(problem: Problem, parts: Parts) -> Spec | None:
    program = parts.program
    if (group := failing_apart(problem, parts, program)) and problem.fails(
        spec := parts.spec(program.slice(group))
    ):
        return spec
    # It may need several steps. Those that were just seen to fail alone in another way are left out.
    groups = program.distinct()
    others = [s for s in groups if problem.failed_otherwise(parts.spec(program.slice([s])))]
    rest = [step for first, steps in groups.items() if first not in others for step in steps]
    return spec if others and rest and problem.fails(spec := parts.spec(program.slice(rest))) else None


def look_around(problem: Problem, spec: Spec, own: Answer, most_trials: int | None = None) -> None:
    """Hypothesis draws other sizes around the spec. `own` is what the spec itself gave."""
    if len(template_of(problem.experiment, spec).numbers) > MOST_NUMBERS:
        return
    history = history_around(problem, spec, own)
    trials = most_trials and problem.trials + most_trials
    problem.limits.append(Budget(_HUNT.seconds, trials).start())
    search.find(history, bind(spec).seed)
    problem.limits.pop()


def look_for_shapes(problem: Problem, spec: Spec) -> Observation:
    """For inputs whose shapes are "?". Gives what the first guess showed."""
    if not (guesses := list(itertools.islice(_valid_guesses(problem, spec), _HUNTED_RANKS))):
        why = problem.experiment.measure(spec.with_open_sizes(_SIZES[0], _RANKS[0]))
        if isinstance(why, Obstacle) and why.verdict is Verdict.UNAVAILABLE:
            return Observation("", obstacle=why)
        raise spec.error(("inputs",), f"no shapes were found that the op takes; fill them in ({why[-1]})")
    problem.notes.append(
        f"The spec has no shape for {', '.join(spec.open_inputs)}, so shapes were searched for."
    )
    seen = []
    for first, *others in guesses:
        seen.append(problem.experiment.examine(first))
        if (answer := problem.record(first, seen[-1])).reply is Reply.FAILS:
            problem.adopt(first)
        elif not seen[-1].obstacle and not _one_fails(problem, [*others, *_emptied(problem, spec, first)]):
            look_around(problem, first, answer, _TRIALS_PER_RANK)
        if problem.adopted:
            break
    return seen[0]


def _one_fails(problem: Problem, guesses: list[Spec]) -> bool:
    with contextlib.suppress(OutOfBudget):
        return any(problem.try_and_adopt(guess).reply is Reply.FAILS for guess in guesses)
    return False


def _emptied(problem: Problem, spec: Spec, guess: Spec) -> Iterator[Spec]:
    """Empty tensors have bugs of their own, so they are tried only for a failure that the spec names."""
    expect = bind(guess).expect
    for name in spec.open_inputs if expect.has_text or expect.signal else ():
        given = spec.get("inputs", name, "shape")
        axes = [axis for axis in range(len(guess.shapes[name])) if given == MISSING or given[axis] == MISSING]
        yield from filter(
            problem.is_valid, (guess.edit({("inputs", name, "shape", axis): 0}) for axis in axes)
        )


def _valid_guesses(problem: Problem, spec: Spec) -> Iterator[list[Spec]]:
    """Shapes that the framework takes: a few guesses for each way to choose the ranks."""
    open_ranks = [name for name in spec.open_inputs if spec.get("inputs", name, "shape") == MISSING]
    choices = itertools.islice(itertools.product(_RANKS, repeat=len(open_ranks)), _MOST_GUESSES)
    budget = iter(range(_MOST_GUESSES))
    for ranks in sorted(choices, key=lambda ranks: len(set(ranks))):
        shapes = {("inputs", n, "shape"): [MISSING] * rank for n, rank in zip(open_ranks, ranks, strict=True)}
        guesses = (guess for guess, _ in zip(_sized(spec.edit(shapes)), budget, strict=False))
        valid = (guess for guess in guesses if isinstance(problem.experiment.measure(guess), Measure))
        if few := list(itertools.islice(filter(problem.is_valid, valid), len(_SIZES))):
            yield few


def _sized(spec: Spec) -> Iterator[Spec]:
    """All sizes equal; then one axis at a number from the code, as the 3 channels of `Conv2d(3, ...)`."""
    nodes = (node for key in CODE_KEYS for node in ast.walk(code.parse(spec.get(*key, default=""))))
    in_code = [node.value for node in nodes if isinstance(node, ast.Constant) and type(node.value) is int]
    numbers = [number for number in dict.fromkeys(in_code) if 1 < number < 1 << 16][:4]
    shapes = {name: spec.get("inputs", name, "shape") for name in spec.open_inputs}
    axes = [
        ("inputs", n, "shape", a) for n, shape in shapes.items() for a, s in enumerate(shape) if s == MISSING
    ]
    yield from (spec.with_open_sizes(size, rank=0) for size in _SIZES)
    for number, axis in itertools.product(numbers, reversed(axes)):
        yield spec.edit({axis: number}).with_open_sizes(_SIZES[0], rank=0)
