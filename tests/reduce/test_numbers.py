import math
import random
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opspec.reduce.numbers import fit, minimize
from opspec.reduce.numbers.history import Answer, History, OutOfBudget, Reply, attempts_for
from opspec.reduce.numbers.space import Number, Space
from rules import Rule, divisions, drawn, family, far_windows, suite
from trials import Oracle, opspec


def history_of(start, fails, measure=math.prod, other=lambda *_: False):
    def trial(point):
        return Answer(Reply.OTHER if other(*point) else Reply.FAILS if fails(*point) else Reply.PASSES)

    history = History(Space([Number(f"d{n}", value) for n, value in enumerate(start)], measure), trial)
    history.ask(start)
    return history


def search(start, fails, measure=math.prod, other=lambda *_: False, **options):
    history = history_of(start, fails, measure, other)
    minimize.shrink(history, start, seed=0, **options)
    return history


def trials(history):
    return sum(replies.total() for replies in history.replies.values())


def nearest_pass(history):
    return minimize.nearest_pass(history, history.failing[0])


SUITE = suite(7)
PLAIN = SUITE[: len(family(random.Random(7)))]
HIDDEN = [rule for rule in drawn(7, divisions, far_windows) if rule.kind != "far narrow window"]


@cache
def outcome(rule):
    """The trials that the rule takes, and whether it ends within 5% of its minimum."""
    point = opspec(oracle := Oracle(rule, 7), rule.start)
    assert rule.fails(*point) and not (rule.other and rule.other(*point))
    found = rule.elements(*point)
    return oracle.calls, found <= 1.05 * rule.minimum(found)


@pytest.mark.parametrize(
    ("rules", "most"), [(PLAIN, 23), (SUITE, 24), (HIDDEN, 32)], ids=["plain", "all", "divisors and windows"]
)
def test_the_rules_need_few_trials_and_end_near_their_minimum(rules, most):
    calls, near = zip(*map(outcome, rules), strict=True)
    assert sum(near) >= 0.95 * len(rules)
    assert sum(calls) <= most * len(rules)


@settings(max_examples=25)
@given(st.integers(1, 3000), st.integers(0, 3000), st.integers(1, 64))
def test_a_threshold_is_found_exactly_and_shown_by_its_neighbour(least, above, other):
    history = search((other, least + above), lambda _, n: n >= least)
    assert history.failing[0] == (1, least)
    assert nearest_pass(history) == ((1, least - 1) if least > 1 else None)


@pytest.mark.parametrize(
    ("start", "fails", "smallest"),
    [
        ((768, 96), lambda n, d: n % d == 0 and n > d > 30, (62, 31)),
        ((1001, 77), lambda n, d: n % d == 0 and d > 1 and n > 100, (102, 2)),
        ((768, 96), lambda n, d: n % d == 0 and d > 30 and n > 100, (102, 34)),
        ((56, 56), lambda n, d: n % d == 0 and d > 3 and n > 14, (16, 4)),
        ((901, 90), lambda n, d: n % d == 1 and n > d > 34, (36, 35)),
        ((1000, 300), lambda n, d: n % d != 0 and n >= 100, (101, 2)),
        ((1000, 300), lambda n, d: n % d != 0 and n > d > 47, (49, 48)),
    ],
)
def test_one_dimension_divides_another_or_does_not(start, fails, smallest):
    assert search(start, fails).failing[0] == smallest


@settings(max_examples=25)
@given(st.integers(8, 200), st.integers(1000, 4000))
def test_a_window_that_spans_a_doubling_is_found_far_below(low, high):
    assert search((4, 5000), lambda _, n: n > high or low <= n <= 2 * low).failing[0] == (1, low)


def test_exploring_finds_a_single_value_that_the_search_does_not():
    def fails(n):
        return n > 900 or n == 256

    assert search((1000,), fails).failing[0] == (901,)
    assert search((1000,), fails, explore=150).failing[0] == (256,)


@pytest.mark.parametrize(
    "measure",
    [
        math.prod,
        sum,
        lambda p: p[0] * p[2] + p[1] if p[1] % p[0] == 0 else None,
        lambda p: math.prod(p) if p[1] % 4 == 0 and p[1] >= p[2] else None,
    ],
    ids=["product", "sum", "groups", "padded"],
)
def test_the_search_ends_and_tries_only_valid_cases_whatever_fails(measure):
    start = (12, 96, 48)
    for seed in range(12):

        def fails(*point, seed=seed):
            divides = seed % 2 == 0 or point[1] % point[2] == 0
            luck = random.Random(f"{seed} {point}").random()
            return point == start or (divides and math.prod(point) > 40 and luck < 0.6)

        history = search(start, fails, measure)
        assert all(measure(point) for point in history.replies)
        assert trials(history) < 200


def test_ties_and_divisibility_are_learnt_by_asking():
    def measure(point):
        groups, channels, x_channels, width = point
        return (
            x_channels * width + 2 * channels if channels == x_channels and channels % groups == 0 else None
        )

    history = search((32, 512, 512, 16), lambda g, c, *_: c // g >= 4 and g >= 2, measure)
    assert history.failing[0] == (2, 8, 8, 1)
    assert all(measure(point) for point in history.replies)


def test_a_product_can_stay_in_one_dimension_and_be_spread_later():
    history = search((112, 224), lambda h, w: h * w > 1024, spread=False)
    assert history.failing[0] == (1025, 1)
    minimize.spread(history)
    assert history.failing[0] == (25, 41)


@pytest.mark.parametrize(
    "fails",
    [
        lambda b, n, d: n > 600,
        lambda b, n, d: n > 70 and d > 9,
        lambda b, n, d: n * d > 5000,
        lambda b, n, d: n > 256 and n % 16 == 0,
        lambda b, n, d: n % d == 0 and n > d > 20,
    ],
)
def test_a_second_search_with_the_trials_of_the_first_is_free(fails):
    first = search((8, 1024, 64), fails, spread=False)
    second = history_of(best := first.failing[0], fails)
    for point, replies in first.replies.items():
        for reply in replies.elements():
            second.record(point, Answer(reply))
    before = trials(second)
    minimize.shrink(second, best, seed=0, spread=False)
    assert second.failing[0] == best
    assert trials(second) == before


def test_the_nearest_pass_steps_by_the_alignment_of_the_failures():
    history = search((8, 1024), lambda _, n: n > 256, other=lambda _, n: n > 16 and n % 16 != 0)
    assert (history.failing[0], nearest_pass(history)) == ((1, 272), (1, 256))


def test_the_nearest_pass_is_the_next_valid_case():
    history = search((1024,), lambda n: n > 100, lambda point: None if point[0] % 8 else point[0])
    assert (history.failing[0], nearest_pass(history)) == ((104,), (96,))


@pytest.mark.parametrize(
    "tried",
    [
        [(4, 512), (4, 256)],  # that both failures are multiples of 256 may be chance
        [(4, 512), (4, 510)],
        [(4, 512), (8, 511)],
        [(4, 512), (4, 600)],
    ],
)
def test_a_pass_that_is_not_adjacent_is_no_boundary(tried):
    history = history_of((4, 768), lambda _, n: n in (512, 768))
    for point in tried:
        history.ask(point)
    assert nearest_pass(history) is None


def test_one_pass_of_a_flaky_failure_is_no_boundary():
    history = history_of((16,), lambda n: n >= 16)
    history.ask((15,))
    assert nearest_pass(history) == (15,)
    history.record((16,), Answer(Reply.PASSES))
    assert nearest_pass(history) is None


def test_another_failure_next_to_the_result_is_no_pass():
    assert nearest_pass(search((900,), lambda n: n > 400, other=lambda n: 40 < n <= 400)) is None


def test_a_flaky_failure_is_noticed_and_still_minimised():
    oracle = Oracle(Rule("flaky", (8, 900), lambda b, n: n > 100, rate=0.5), seed=1)
    assert opspec(oracle, (8, 900)) == (1, 101)


def test_the_likelier_a_miss_the_more_passes_it_takes():
    assert [attempts_for(miss) for miss in (0, 0.1, 0.5, 0.99)] == [1, 2, 6, 12]


def test_a_case_that_does_not_confirm_gives_way_to_one_that_does():
    history = search((8, 900), lambda _, n: n > 100)
    assert minimize.confirm(history, (8, 900), 0, lambda point: point[1] > 200)[1] > 200


def test_a_spent_budget_leaves_the_best_case_so_far():
    def fails(_, n):
        if next(left) == 0:
            raise OutOfBudget
        return n > 100

    left = iter(range(4, -1, -1))
    history = search((8, 900), fails)
    assert trials(history) == 4
    assert 100 < math.prod(history.failing[0]) <= 900


def test_the_fitted_rule():
    history = search((8, 1024), lambda _, n: n > 256 and n % 16 == 0)
    assert fit.learn(history, history.failing[0], seed=0) == "fails when d1 > 256 and d1 % 16 == 0"


def test_the_fitted_rule_says_that_one_dimension_divides_another():
    history = search((768, 96), lambda n, d: n % d == 0 and d > 30)
    assert fit.learn(history, history.failing[0], seed=0) == "fails when d1 > 30 and d0 % d1 == 0"
