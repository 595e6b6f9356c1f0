import math
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opspec.reduce.numbers import fit, minimize
from opspec.reduce.numbers.history import Answer, History, Reply
from opspec.reduce.numbers.space import Number, Space
from rules import Rule, family, suite
from trials import Oracle, opspec


def search(start, fails, measure=math.prod):
    space = Space([Number(f"d{n}", value) for n, value in enumerate(start)], measure)
    history = History(space, lambda point: Answer(Reply.FAILS if fails(*point) else Reply.PASSES))
    history.ask(start)
    minimize.shrink(history, start, seed=0)
    return history


@pytest.mark.parametrize(
    ("rules", "most"), [(family(random.Random(7)), 23), (suite(7), 25)], ids=["plain", "all"]
)
def test_the_rules_need_few_trials_and_end_near_their_minimum(rules, most):
    trials = near = 0
    for rule in rules:
        point = opspec(oracle := Oracle(rule, 7), rule.start)
        assert rule.fails(*point) and not (rule.other and rule.other(*point))
        trials += oracle.calls
        near += rule.elements(*point) <= 1.05 * rule.minimum()
    assert near >= 0.95 * len(rules)
    assert trials <= most * len(rules)


@settings(max_examples=40)
@given(st.integers(1, 3000), st.integers(0, 3000), st.integers(1, 64))
def test_a_threshold_is_found_exactly(least, above, other):
    assert search((other, least + above), lambda _, n: n >= least).failing[0] == (1, least)


def test_ties_and_divisibility_are_learnt_by_asking():
    def measure(point):
        groups, channels, x_channels, width = point
        return (
            x_channels * width + 2 * channels if channels == x_channels and channels % groups == 0 else None
        )

    history = search((32, 512, 512, 16), lambda g, c, *_: c // g >= 4 and g >= 2, measure)
    assert history.failing[0] == (2, 8, 8, 1)
    assert all(measure(point) for point in history.replies)


def test_a_flaky_failure_is_noticed_and_still_minimised():
    oracle = Oracle(Rule("flaky", (8, 900), lambda b, n: n > 100, rate=0.5), seed=1)
    assert opspec(oracle, (8, 900)) == (1, 101)


def test_a_case_that_does_not_confirm_gives_way_to_one_that_does():
    history = search((8, 900), lambda _, n: n > 100)
    assert minimize.confirm(history, (8, 900), 0, lambda point: point[1] > 200)[1] > 200


def test_the_fitted_rule():
    history = search((8, 1024), lambda _, n: n > 256 and n % 16 == 0)
    assert fit.learn(history, history.failing[0], seed=0) == "fails when d1 > 256 and d1 % 16 == 0"
