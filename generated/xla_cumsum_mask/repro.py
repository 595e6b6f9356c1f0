# /// script
# requires-python = "==3.13.*"
# dependencies = ["numpy==2.6.0", "torch==2.9.1", "torch_xla==2.9.0"]
# ///

"""Returns bool where eager returns int64, at any shape."""

import copy
import os
from numbers import Number

os.environ["PJRT_DEVICE"] = "CPU"

import numpy as np
import torch
import torch_xla
from torch.utils._pytree import tree_leaves


def outcome(result, inputs):
    """All that a call returned or may have changed, by name."""
    found = {f"result {n}": leaf for n, leaf in enumerate(tree_leaves(result))}
    found |= {f"input {n}": t for n, t in enumerate(inputs) if torch.is_tensor(t)}
    plain = {name: n for name, n in found.items() if isinstance(n, Number)}
    found |= {name: torch.tensor(np.array(n)) for name, n in plain.items()}
    found = {name: t for name, t in found.items() if torch.is_tensor(t)}
    return {name: t.detach().to("cpu", copy=True) for name, t in found.items()}


def compare(actual, expected):
    assert list(actual) == list(expected), f"number of results: {list(actual)}, expected {list(expected)}"
    for name, want in expected.items():
        got = actual[name]
        assert got.dtype == want.dtype, f"dtype of {name}: {got.dtype}, expected {want.dtype}"


torch.manual_seed(0)


def op(x):
    return torch.cumsum(x, dim=-1)


x = torch.randint(0, 2, (8, 512)).to(torch.bool)

print("--- reference ---", flush=True)
copies = copy.deepcopy([x])
expected = outcome(op(*copies), copies)

print("--- compile ---", flush=True)
device = torch_xla.device()
x = x.to(device)
actual = op(x)
torch_xla.sync()

print("--- run ---", flush=True)
actual = outcome(actual, [x])

print("--- compare ---", flush=True)
compare(actual, expected)
