from hypothesis import given
from hypothesis import strategies as st

from opspec.reduce.numbers.history import Reply
from opspec.reduce.runs import first_failing, shortest_run


@given(st.integers(2, 500), st.data())
def test_the_steps_that_fail_together_are_found(count, data):
    first = data.draw(st.integers(0, count - 1))
    culprits = {first, min(first + data.draw(st.integers(0, 30)), count - 1)}
    assert shortest_run(count, lambda kept: culprits <= set(kept)) == sorted(culprits)


def test_another_failure_does_not_hide_a_step():
    def reply(kept):
        return Reply.OTHER if 3 in kept else Reply.FAILS if 11 in kept else Reply.PASSES

    assert first_failing(range(16), reply) == 11
