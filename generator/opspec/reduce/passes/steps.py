"""Passes that remove steps of the program."""

from collections import Counter
from collections.abc import Sequence

from opspec.backends.registry import target_of
from opspec.core.case import bind
from opspec.core.failure import Kind
from opspec.core.program import Program, Step
from opspec.core.spec import Spec
from opspec.reduce import lookahead, subsets, taking_apart
from opspec.reduce.lookahead import Ask
from opspec.reduce.numbers.history import Answer, Reply
from opspec.reduce.parts.base import Parts
from opspec.reduce.problem import Problem
from opspec.reduce.size import count_ops

_MOST_SUSPECTS = 8  # ops with the same symptom that are told apart; more than that is no single bug
_MOST_BYPASSED = 32  # in a longer program, trying each step would cost more than it tells


def keep_fewest_steps(problem: Problem) -> None:
    """Cuts the program down to the steps that fail. What they read from the others become inputs.

    `relu(cummax(softmax(x)))` becomes `cummax(x)`.
    """
    if parts := _parts(problem):
        _cut(problem, parts)


def look_inside_modules(problem: Problem) -> None:
    """The same, over the ops that a model, a helper or a loop runs."""
    opaque, _ = count_ops(bind(problem.best))
    if opaque:
        problem.progress("recording the ops on the CPU")
        if parts := taking_apart.unfolded(problem.experiment, problem.best, problem.scratch):
            _cut(problem, parts)


def bypass_steps(problem: Problem) -> None:
    """For a step between two that the failure needs: `sqrt(abs(square(x)))` becomes `sqrt(square(x))`."""
    if not (parts := _parts(problem)) or len(parts.program.ops) > _MOST_BYPASSED:
        return
    program = parts.program
    for first_written in [step.writes[0] for step in program.ops if len(step.writes) == 1]:
        step = next((step for step in program.ops if first_written in step.writes), None)
        for operand in _stand_ins(program, step) if step else ():
            assert step
            if (shorter := program.bypass(step, operand)).ops and problem.consider(parts.spec(shorter)):
                program = shorter
                break


def drop_results(problem: Problem) -> None:
    """Those that need no op of their own, as the indices of `topk`. The others go with their ops."""
    if not (parts := _parts(problem)):
        return
    program = parts.program

    def without(dropped: list[str]) -> Program:
        return program.only_for(name for name in program.results if name not in dropped)

    spare = [name for name in program.results if len(without([name]).ops) == len(program.ops)]
    subsets.as_many_as_possible(
        spare,
        lambda dropped: (
            len(dropped) < len(program.results) and problem.consider(parts.spec(without(dropped)))
        ),
    )


def failing_apart(problem: Problem, parts: Parts, program: Program) -> list[Step]:
    """Tries the distinct steps side by side, each on the values that it had, so that none hides another.

    Gives the smallest group that was seen to fail: as a rule, one step or none.
    """
    case = bind(parts.whole)
    barrier = target_of(case).barrier(case) if case.framework == "torch" else None

    def ask(steps: Sequence[Step]) -> Reply:
        if len(steps) == 1:
            return problem.ask(parts.spec(program.slice(steps)))
        return problem.ask(parts.spec(program.apart(steps), barrier))

    # An op that a model uses everywhere is one that compilers are tested on. The rare ones are suspect.
    uses = Counter(step.op for step in program.ops)
    steps = sorted(program.distinct(), key=lambda step: uses[step.op])
    return subsets.failing_group(steps, ask, [1 / uses[step.op] for step in steps])


def _parts(problem: Problem) -> Parts | None:
    spec, case = problem.best, bind(problem.best)
    several = count_ops(case)[1] > 1 or "\n" in (case.call or "") or case.mlir
    keeps_draws = problem.failure.kind is Kind.VALUES
    return (
        taking_apart.as_written(problem.experiment, spec, problem.scratch, keeps_draws) if several else None
    )


def _stand_ins(program: Program, step: Step) -> list[str]:
    """The operands that could take the place of the step's result. Another step must stay to use them."""
    result = program.tensors.get(step.writes[0])
    is_between = any(step.writes[0] in other.reads for other in program.steps)
    written = {name for other in program.steps for name in other.writes}
    # To bypass the first or the last step is to cut it off, which has been tried; unless its input is shared.
    inner = written.union(*(other.reads for other in program.steps if other is not step))
    operands = [name for name in step.reads if is_between and name in program.tensors and name in inner]
    return [name for name in operands if result and program.tensors[name].shape == result.shape][:2]


def _cut(problem: Problem, parts: Parts) -> None:
    find = _fewest if problem.failure.has_message else _cause_of_symptom
    if kept := find(problem, parts, parts.program):
        problem.consider(parts.spec(kept))


def _fewest(problem: Problem, parts: Parts, program: Program) -> Program | None:
    """The smallest slice that is found to fail."""
    if not program.ops:
        return None
    replies = set()

    def ask(spec: Spec | None) -> Answer:
        replies.add(reply := problem.ask(spec))
        return Answer(reply)

    def search(ask: Ask) -> list[Step]:
        return subsets.fewest(
            program.ops, lambda steps: ask(parts.spec(program.slice(steps))).reply is Reply.FAILS
        )

    # In a model, one op alone is the usual cause, and its few distinct ops are far quicker to compile.
    is_repetitive = 2 * len(program.distinct()) <= len(program.ops)
    group = failing_apart(problem, parts, program) if is_repetitive else []
    is_enough = group and problem.fails(parts.spec(program.slice(group)))
    kept = program.slice(group if is_enough else lookahead.run(problem, search, ask))
    # Another failure, or the rounding of the steps after it, may have hidden the one step that is wrong.
    may_be_hidden = Reply.OTHER in replies or problem.failure.kind is Kind.VALUES
    if len(kept.ops) > 2 and may_be_hidden and not is_repetitive:
        group = failing_apart(problem, parts, kept)
        return kept.slice(group) if len(group) == 1 else kept
    return kept


def _cause_of_symptom(problem: Problem, parts: Parts, program: Program) -> Program | None:
    """Wrong values and silent crashes all look alike, so a slice may show a bug that the whole did not.

    In `bilinear(x) * 0 + cumsum(x)` both ops may be wrong, but only the second made the result wrong.
    So a slice is the cause only if the program is cured without it, or fails with it as the only suspect.
    """

    def fails_without(suspects: Sequence[Program]) -> Program | None:
        codes = {suspect.ops[-1].code for suspect in suspects}  # a model has the same op in each layer
        removed = [step for step in program.ops if step.code in codes]
        # A wrong value counts only if it reaches a result; a crash counts wherever it is.
        rest = program.without(removed, computes_their_operands=not problem.failure.kind.is_mismatch)
        return rest if rest.results and problem.fails(parts.spec(rest)) else None

    suspects: list[Program] = []
    rest: Program | None = program
    while rest and len(suspects) < _MOST_SUSPECTS and (suspect := _fewest(problem, parts, rest)):
        if len(suspect.ops) == len(program.ops):
            return suspect
        suspects.append(suspect)
        rest = fails_without(suspects)
    for suspect in suspects[:-1]:
        if fails_without([other for other in suspects if other is not suspect]):
            return suspect
    return suspects[-1] if suspects and not rest else None
