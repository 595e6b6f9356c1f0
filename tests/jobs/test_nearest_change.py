"""The search of `bisect`, on histories written as letters."""

import itertools
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opspec.core.verdict import Verdict
from opspec.jobs.nearest_change import Search

VERDICTS = {"p": Verdict.PASSED, "f": Verdict.REPRODUCED, "o": Verdict.DIFFERENT, "-": Verdict.UNAVAILABLE}


def search(history):
    """The capital letter is the installed release. Gives the changes, and the environments that they took."""
    start = next(place for place, letter in enumerate(history) if letter.isupper())
    found = Search(len(history), lambda place: VERDICTS[history[place].lower()])
    return [tuple(sorted(change)) for change in found.changes(start)], len(found.tried.keys() - {start})


@pytest.mark.parametrize(
    ("history", "changes"),
    [
        ("pppfffF", [(2, 3)]),
        ("ffpppP", [(1, 2)]),
        ("Fffpp", [(2, 3)]),
        ("pffffFfp", [(6, 7)]),
        ("ffpppffF", [(4, 5)]),
        ("pp--ffF", [(1, 4)]),
        ("-p-ffffF", [(1, 3)]),
        ("------------pfffffffffffffffffF", [(12, 13)]),
        ("ppooffF", [(3, 4), (1, 2)]),
        ("ffoopP", [(3, 4), (1, 2)]),
        ("fffF", []),
        ("---F--", []),
    ],
)
def test_the_nearest_change(history, changes):
    assert search(history)[0] == changes


@pytest.mark.parametrize("count", [*range(2, 20), 33, 45, 64])
def test_one_change_takes_at_most_twice_the_logarithm(count):
    for start, first_failing in itertools.product(range(count), repeat=2):
        history = "p" * first_failing + "f" * (count - first_failing)
        changes, environments = search(history[:start] + history[start].upper() + history[start + 1 :])
        assert changes == [(first_failing - 1, first_failing)] * bool(first_failing)
        assert environments <= 2 * math.log2(count)


@given(st.text("pfo-", max_size=20), st.sampled_from("PFO"), st.text("pfo-", max_size=20))
def test_a_change_is_always_between_usable_neighbours_that_differ(older, installed, newer):
    history = (older + installed + newer).lower()
    for before, after in search(older + installed + newer)[0]:
        assert "-" != history[before] != history[after] != "-"
        assert set(history[before + 1 : after]) <= {"-"}
