"""The alternatives to opspec's search. Each takes a test of a tuple of sizes, and a failing start."""

from functools import cache

from hypothesis import HealthCheck, Phase, find, settings
from hypothesis import strategies as st
from hypothesis.database import InMemoryExampleDatabase, choices_to_bytes
from hypothesis.errors import NoSuchExample


def hypothesis(fails, start):
    """Hypothesis's own shrinker, started at the known failure through its database."""
    fails = cache(fails)
    database = InMemoryExampleDatabase()
    database.save(b"start.secondary", choices_to_bytes(start))
    options = settings(
        database=database,
        deadline=None,
        phases=[Phase.reuse, Phase.shrink],
        suppress_health_check=list(HealthCheck),
    )
    try:
        sizes = st.tuples(*(st.integers(min(1, size), size) for size in start))
        return find(sizes, fails, settings=options, database_key=b"start")
    except NoSuchExample:  # a flaky failure did not show at the start
        return start


def bisection(fails, start):
    """Each dimension in turn: try 1, then halve the range; again until nothing moves."""
    fails = cache(fails)
    point, before = list(start), None
    fails(start)
    while point != before:
        before = list(point)
        for n in range(len(point)):
            low = 0
            while point[n] - low > 1:
                middle = (low + point[n]) // 2 if low else 1
                if fails((*point[:n], middle, *point[n + 1 :])):
                    point[n] = middle
                else:
                    low = middle
    return tuple(point)


def ddmin(fails, items):
    """Zeller and Hildebrandt's: try each of n parts, then each part's complement, then split more finely."""
    count = 2
    while len(items) > 1:
        parts = [items[len(items) * n // count : len(items) * (n + 1) // count] for n in range(count)]
        complements = (tuple(item for item in items if item not in part) for part in parts)
        if smaller := next(filter(fails, parts), None):
            items, count = smaller, 2
        elif smaller := next(filter(fails, complements), None):
            items, count = smaller, max(count - 1, 2)
        elif count >= len(items):
            break
        else:
            count = min(2 * count, len(items))
    return items
