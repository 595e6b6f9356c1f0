"""A control: the pool of ResNet's stem."""

import torch
import torch.nn.functional as F
import torch_xla
import torch_xla.runtime as xr
from torch.utils._pytree import tree_leaves

# For a full log:
#   TTXLA_LOGGER_LEVEL=DEBUG XLA_HLO_DEBUG=1 TTMLIR_RUNTIME_LOGGER_LEVEL=DEBUG python repro.py &> minimal.log

xr.set_device_type("TT")


def tensors(result):
    return [leaf for leaf in tree_leaves(result) if torch.is_tensor(leaf)]


def check(got, want):
    assert got.shape == want.shape, f"shape {got.shape}, expected {want.shape}"
    assert got.dtype == want.dtype, f"dtype {got.dtype}, expected {want.dtype}"
    got, want = got.cpu().flatten().double(), want.flatten().double()
    assert torch.equal(got.isnan(), want.isnan()), "NaN in other places"
    # PCC is undefined for constant output, so values that are close pass without it.
    if not torch.allclose(got, want, rtol=0.01, atol=1e-6, equal_nan=True):
        pcc = torch.corrcoef(torch.stack([got, want])[:, want.isfinite()])[0, 1].real
        assert pcc >= 0.99, f"PCC comparison failed. Calculated: pcc={pcc}. Required: pcc=0.99"


torch.manual_seed(0)


def op(x):
    return F.max_pool2d(x, 3, stride=2, padding=1)


x = torch.randn(1, 64, 112, 112, dtype=torch.bfloat16)

print("--- reference ---", flush=True)
expected = op(x.clone())

print("--- compile ---", flush=True)
device = torch_xla.device()
x = x.to(device)
compiled = torch.compile(op, backend="tt")
actual = compiled(x)
torch_xla.sync()

print("--- run ---", flush=True)
actual = [t.cpu() for t in tensors(actual)]

print("--- compare ---", flush=True)
for got, want in zip(tensors(actual), tensors(expected), strict=True):
    check(got, want)
print("OK")
