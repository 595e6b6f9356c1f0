"""The same GroupNorm, taken from a UNet. For a model of the hub, use from_pretrained as the constructor."""

import copy
import sys
from numbers import Number

import diffusers
import numpy as np
import torch
import torch_xla
import torch_xla.runtime as xr
from torch.utils._pytree import tree_leaves

# For a full log:
#   TTXLA_LOGGER_LEVEL=DEBUG XLA_HLO_DEBUG=1 TTMLIR_RUNTIME_LOGGER_LEVEL=DEBUG python repro.py &> minimal.log

xr.set_device_type("TT")


def outcome(result, inputs, module):
    """All that a call returned or may have changed, by name."""
    found = {f"result {n}": leaf for n, leaf in enumerate(tree_leaves(result))}
    found |= {f"input {n}": t for n, t in enumerate(inputs) if torch.is_tensor(t)}
    state = module.state_dict() | dict(module.named_buffers(remove_duplicate=False))
    found |= {f"buffer {name}": state[name] for name in sorted(state)}
    plain = {name: n for name, n in found.items() if isinstance(n, Number)}
    found |= {name: torch.tensor(np.array(n)) for name, n in plain.items()}
    found = {name: t for name, t in found.items() if torch.is_tensor(t)}
    return {name: t.detach().to("cpu", copy=True) for name, t in found.items()}


def numbers(tensor):
    is_narrow = tensor.is_floating_point() and tensor.itemsize < 4
    return (tensor.float() if is_narrow else tensor).to_dense().numpy(force=True)


def ordinary(want):
    """Where it is finite and no mask: a value such as -1e9, far above all the rest."""
    sizes = np.where(np.isfinite(want), np.abs(want), 0)
    rest = sizes < sizes.max(initial=0) / 4
    has_mask = 0 < sizes[rest].max(initial=0) < sizes.max(initial=0) / 20
    return np.isfinite(want) & (rest | ~has_mask)


def require(good, name, got, want):
    count, some = f"{(~good).sum()} of {good.size}", f"{got[~good][:3]} for {want[~good][:3]}"
    assert good.all(), f"Mismatched elements in {name}: {count}, such as {some}"


def check(name, got, want, eps):
    if got.dtype.kind in "biu" and want.dtype.kind in "biu":
        return require(got == want, name, got, want)
    assert (np.isnan(got) == np.isnan(want)).all(), f"NaN in other places of {name}"
    # PCC is undefined for constant output, so values that are close pass without it.
    if np.allclose(got, want, rtol=max(0.03, eps), atol=0, equal_nan=True):
        return
    got, want = (a.astype(np.promote_types(a.dtype, float)) for a in (got, want))
    # It is also blind to scale, offset, infinities, a few wrong rows, and all that a mask dwarfs.
    kept = ordinary(want)
    spread = want[kept].std() if kept.any() else 0
    require(np.isclose(got, want, 0.25, 0.75 * spread, equal_nan=True), name, got, want)
    error, size = np.linalg.norm(got[kept] - want[kept]), np.linalg.norm(want[kept])
    assert error <= 0.2 * size, f"Mismatched elements in {name}: off by {error:.3g} of {size:.3g}"
    if spread:
        pcc = np.corrcoef(got[kept], want[kept])[0, 1].real
        assert pcc >= 0.99, f"PCC comparison failed. Calculated: pcc={pcc}. Required: pcc=0.99, in {name}"


def compare(actual, expected):
    assert list(actual) == list(expected), f"number of results: {list(actual)}, expected {list(expected)}"
    for name, want in expected.items():
        got = actual[name]
        assert got.shape == want.shape, f"shape of {name}: {got.shape}, expected {want.shape}"
        assert got.dtype == want.dtype, f"dtype of {name}: {got.dtype}, expected {want.dtype}"
        eps = torch.finfo(got.dtype).eps if got.is_floating_point() else 0
        check(name, numbers(got), numbers(want), eps)


torch.manual_seed(0)

with torch.no_grad():
    op = diffusers.UNet2DConditionModel(block_out_channels=(32, 512), down_block_types=("DownBlock2D",) * 2, up_block_types=("UpBlock2D",) * 2, layers_per_block=1, cross_attention_dim=32)
    op = op.down_blocks[1].resnets[0].norm2
    op = op.to(torch.bfloat16).eval()

x = torch.randn(1, 512, 16, 16, dtype=torch.bfloat16) + 10

print("--- reference ---", flush=True)
original, op = op, copy.deepcopy(op, {id(m): m for m in sys.modules.values()})
with torch.no_grad():
    copies = copy.deepcopy([x])
    expected = outcome(op(*copies), copies, op)
op = original

print("--- compile ---", flush=True)
device = torch_xla.device()
op = op.to(device)
x = x.to(device)
compiled = torch.compile(op, backend="tt")
with torch.no_grad():
    actual = compiled(x)
torch_xla.sync()

print("--- run ---", flush=True)
actual = outcome(actual, [x], op)

print("--- compare ---", flush=True)
compare(actual, expected)

print("OK", flush=True)
