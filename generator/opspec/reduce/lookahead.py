"""Uses idle cores: while one trial runs, the trial that would follow it is started too.

A search asks one question after another, and its questions depend only on the answers so far. So
playing it again from its start, with a guess for the answer that is awaited, gives its next question.
The search itself never sees a guess, so its result is the same for any number of workers.
"""

import contextlib
import threading
from collections.abc import Callable, Sequence
from typing import TypeVar

from opspec.core.spec import Spec
from opspec.reduce.numbers.history import Answer, Reply
from opspec.reduce.problem import Problem
from opspec.trial.pool import Closed

R = TypeVar("R")
Ask = Callable[[Spec | None], Answer]

_GUESSES = (Answer(Reply.PASSES), Answer(Reply.FAILS))


class _Asked(Exception):
    """Ends a replay at the first question that has no answer yet."""


def run(
    problem: Problem,
    search: Callable[[Ask], R],
    ask: Ask,
    form_of: Callable[[Spec], Spec] = lambda spec: spec,
) -> R:
    """Gives `search(ask)`. The search must change nothing outside itself but through `ask`.

    `form_of` gives the spec that `ask` runs for a question.
    """
    answers: list[Answer] = []

    def look_ahead(known: Sequence[Answer], guess: Answer) -> None:
        with contextlib.suppress(Closed):
            if (spec := _next_question(search, [*known, guess])) and len(answers) == len(known):
                problem.start_early(form_of(spec))

    def ask_and_look_ahead(spec: Spec | None) -> Answer:
        for guess in _GUESSES[: problem.spare_workers]:
            threading.Thread(target=look_ahead, args=(tuple(answers), guess), daemon=True).start()
        answers.append(ask(spec))
        return answers[-1]

    return search(ask_and_look_ahead)


def _next_question(search: Callable[[Ask], object], answers: Sequence[Answer]) -> Spec | None:
    left = list(reversed(answers))

    def replay(spec: Spec | None) -> Answer:
        if not left:
            raise _Asked(spec)
        return left.pop()

    try:
        search(replay)
    except _Asked as asked:
        spec: Spec | None = asked.args[0]
        return spec
    return None
