import math

from hypothesis import given
from hypothesis import strategies as st

from opspec.reduce.numbers.history import Reply
from opspec.reduce.subsets import as_many_as_possible, failing_group, fewest


@given(st.integers(1, 500), st.data())
def test_the_items_that_fail_together_are_found_with_a_bisection_each(count, data):
    culprits, tried = data.draw(st.sets(st.integers(0, count - 1), min_size=1, max_size=4)), []

    def fails(kept):
        tried.append(kept)
        return culprits <= set(kept)

    assert fewest(range(count), fails) == sorted(culprits)
    assert len(tried) <= len(culprits) * (math.ceil(math.log2(count)) + 1) + 4


@given(st.lists(st.floats(0.01, 1), min_size=1, max_size=40), st.data())
def test_weights_change_no_answer_and_items_that_pass_together_give_nothing(weights, data):
    culprits = data.draw(st.sets(st.integers(0, len(weights) - 1), max_size=3))
    found = fewest(range(len(weights)), lambda kept: culprits and culprits <= set(kept), weights, True)
    assert found == sorted(culprits)


def test_another_failure_does_not_hide_an_item():
    def reply(kept):
        return Reply.OTHER if 3 in kept else Reply.FAILS if 11 in kept else Reply.PASSES

    assert failing_group(range(16), reply) == [11]
    assert failing_group(range(10), reply) == []


@given(st.sets(st.integers(0, 20)))
def test_every_harmless_change_is_made(harmful):
    taken = as_many_as_possible(range(21), lambda changes: not harmful & set(changes))
    assert set(taken) == set(range(21)) - harmful
