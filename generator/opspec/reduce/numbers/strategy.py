"""The one Hypothesis strategy of valid cases, behind fuzz, minimize and the public API."""

import contextlib
import threading
from collections.abc import Iterator
from functools import lru_cache
from typing import TypeVar

from hypothesis import HealthCheck, Phase, Verbosity, given, seed, settings
from hypothesis import strategies as st
from hypothesis.configuration import set_hypothesis_home_dir, storage_directory

from opspec.reduce.numbers.space import Point, Space
from opspec.trial.toolchain import cache_folder

T = TypeVar("T")

_TILES = (8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096)
_PRIMES = (2, 3, 5, 7, 11, 13, 17, 31, 37, 61, 67, 97, 127, 131, 251, 257, 509, 521, 1021, 1031, 4099)
_MODEL_SIZES = (56, 77, 112, 197, 224, 320, 384, 512, 640, 768, 1000, 1024, 1280, 1500, 2048, 3072)
_LARGE = 256  # above it, bfloat16 and int8 no longer count exactly, and kernels work in several blocks
_ROOM = 1 << 16  # elements that a case may always have, however small the spec
_GROWTH = 4
_HOME_LOCK = threading.RLock()  # Hypothesis has one home for the whole process


@lru_cache(maxsize=256)  # building a strategy costs more than drawing from it
def values_near(value: int, empty: bool) -> st.SearchStrategy[int]:
    edges = st.builds(lambda tile, off: tile + off, st.sampled_from(_TILES), st.sampled_from((0, 0, -1, 1)))
    return st.one_of(
        st.integers(-2, 2).map(lambda change: max(value + change, 1)),
        st.sampled_from((1, 1, 1, 2, 3, 0) if empty else (1, 1, 2, 3)),
        edges,
        st.builds(lambda tile, count: tile * count, st.sampled_from(_TILES[:5]), st.integers(1, 24)),
        st.sampled_from(_PRIMES),
        st.sampled_from((value // 2 or 1, value * 2, value * 3, value * 4)),
        st.integers(1, max(value, 2)),
    )


def classes_of_sizes() -> list[st.SearchStrategy[int]]:
    """For a dimension whose own value says nothing, as in a catalogue's tiny samples.

    Bugs go by class: large and round, large and odd, empty, or near a small tile's edge. Taken in turn,
    they reach each within a few cases; the large ones stand twice.
    """
    edges = (tile + off for tile in _TILES for off in (0, -1, 1))
    sizes = sorted({*_MODEL_SIZES, *_PRIMES[4:], *edges})
    small = [size for size in sizes if size <= _LARGE]
    whole = [size for size in sizes if size > _LARGE and size % _TILES[1] == 0]
    odd = [size for size in sizes if size > _LARGE and size not in whole]
    return [st.sampled_from(each) for each in (whole, odd, (0, 0, 0, 1), whole, small, odd)]


def model_sizes() -> st.SearchStrategy[int]:
    return st.one_of(classes_of_sizes())


@lru_cache
def _some_of(count: int) -> st.SearchStrategy[list[int]]:
    return st.lists(st.sampled_from(range(count)), min_size=1, max_size=count, unique=True)


@st.composite
def points(
    draw: st.DrawFn, space: Space, around: Point, most: int | None = None, empty: bool = False
) -> Point:
    """Valid by construction: a change that the framework rejects, or that is too large, is not made."""
    limit = most if most is not None else max(_GROWTH * (space.elements(around) or 0), _ROOM)
    if not space.knobs:
        return around
    chosen = [space.knobs[n] for n in draw(_some_of(len(space.knobs)))]
    point = around
    # With the others at their floor, one dimension has room to grow far, and the trial is cheap.
    if draw(st.booleans()) or (space.elements(around) or 0) > limit:
        point = space.lowest(point, [knob for knob in space.knobs if most is not None or knob not in chosen])
    for knob in chosen:
        value = draw(values_near(around[knob[0]], empty))
        moved = space.near(point, knob, value if value == 0 else max(value, space.low(knob)))
        if (space.elements(moved) or 0) <= limit:
            point = moved
    return point


@contextlib.contextmanager
def _home_in_the_cache() -> Iterator[None]:
    """Even with no database, Hypothesis would leave a folder .hypothesis in the user's own."""
    with _HOME_LOCK:
        usual = storage_directory(intent_to_write=False).home_directory
        set_hypothesis_home_dir(cache_folder("hypothesis"))
        try:
            yield
        finally:
            set_hypothesis_home_dir(usual)  # the user's own tests may run in this process


def draws(strategy: st.SearchStrategy[T], start: int, batch: int = 50) -> Iterator[list[T]]:
    """Endless batches. Each is a Hypothesis run of its own, so that memory stays flat."""
    for number in range(start << 20, (start + 1) << 20):
        drawn: list[T] = []

        @seed(number)
        @settings(
            max_examples=batch,
            database=None,
            deadline=None,
            derandomize=False,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
            verbosity=Verbosity.quiet,
        )
        @given(strategy)
        def collect(value: T) -> None:
            drawn.append(value)  # noqa: B023

        with _home_in_the_cache():
            collect()
        yield drawn
