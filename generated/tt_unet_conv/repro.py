"""A convolution of the SDXL UNet. It compiles at level 0; the mock card segfaults on it, which is no finding."""

import torch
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

op = torch.nn.Conv2d(960, 320, 3, padding=1, bias=False).to(torch.bfloat16).eval()

x = torch.randn(2, 960, 128, 128, dtype=torch.bfloat16)

print("--- reference ---", flush=True)
with torch.no_grad():
    expected = op(x.clone())

print("--- compile ---", flush=True)
device = torch_xla.device()
op = op.to(device)
x = x.to(device)
compiled = torch.compile(op, backend="tt")
with torch.no_grad():
    actual = compiled(x)
torch_xla.sync()

print("--- run ---", flush=True)
actual = [t.cpu() for t in tensors(actual)]

print("--- compare ---", flush=True)
for got, want in zip(tensors(actual), tensors(expected), strict=True):
    check(got, want)
print("OK")
