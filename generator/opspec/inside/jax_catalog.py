"""Reads jax's catalogue of valid calls, its test harnesses, as listings."""

from __future__ import annotations

import contextlib
import tempfile
import warnings
from collections import defaultdict
from typing import Any

import jax
import numpy as np
from jax._src.internal_test_util import test_harnesses

from .record.jax_listing import Writer
from .record.listing import Unwritable
from .record.values import DTYPES
from .samples import Sample, spread, with_values

_MOST_SAMPLES = 24  # of one group; each is traced several times to find its spelling
_NAMES = "xyzw"

_GROUPS: dict[str, list[Any]] = defaultdict(list)
for _harness in test_harnesses.all_harnesses:
    if _harness.filter("cpu"):
        _GROUPS[_harness.group_name].append(_harness)


def ops() -> list[dict[str, Any]]:
    """Each has the fields of `sources.catalog.ops.Op`."""
    return [
        {
            "name": name,
            "dtypes": sorted({_dtype(each) for each in group} & DTYPES),
            "leaves_values_open": False,
        }
        for name, group in _GROUPS.items()
    ]


def listings(name: str) -> list[str]:
    """Most of a group is one call in every dtype. A campaign varies the dtype itself, so float32 will do."""
    warnings.simplefilter("ignore")
    group = _GROUPS[name]
    usual = [each for each in group if _dtype(each) == "float32"]
    samples = []
    for harness in spread(usual or group, _MOST_SAMPLES):
        with contextlib.suppress(Exception):  # some are there to test an error
            samples.append(_sample(harness))
    return with_values(samples)


def _dtype(harness: Any) -> str:
    return str(getattr(harness.dtype, "__name__", harness.dtype))


def _sample(harness: Any) -> Sample:
    arguments = harness.dyn_args_maker(np.random.RandomState(0))
    closed = jax.make_jaxpr(harness.dyn_fun)(*arguments)
    with tempfile.TemporaryDirectory() as folder:
        writer, leaves = Writer(folder), jax.tree.leaves(arguments)
        atoms = [
            writer.add_input(_NAMES[min(n, len(_NAMES) - 1)], jax.typeof(leaf), leaf)
            for n, leaf in enumerate(leaves)
        ]
        listing = writer.write(closed, atoms)
        arrays = {number: np.load(item.file) for number, item in listing.inputs.items() if item.file}
    if listing.left_out:
        raise Unwritable(f"{listing.left_out[0]} cannot be written")
    for item in listing.inputs.values():
        item.file = None
    pending = list(listing.steps)
    while pending:  # the catalogue's own lines are of no interest
        step = pending.pop()
        step.source = step.module = None
        pending += step.body
    return Sample(listing, arrays)
