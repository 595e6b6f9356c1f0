# /// script
# dependencies = ["torch==2.9.*", "torch_xla"]
# ///

"""GroupNorm of a diffusion model, as a control on the CPU."""

import os

os.environ["PJRT_DEVICE"] = "CPU"

import torch
import torch_xla
from torch.utils._pytree import tree_leaves


def tensors(result):
    return [leaf for leaf in tree_leaves(result) if torch.is_tensor(leaf)]


def check(got, want):
    rtol = atol = 0
    if want.is_floating_point() or want.is_complex():
        # Rounding may cost a share of each value, or of the typical one near zero.
        sizes = want.abs().double().nan_to_num(posinf=0)
        rtol = max(0.0001, 4 * torch.finfo(want.dtype).eps)
        atol = 2 * rtol * sizes[sizes > 0].median().nan_to_num(1).item()
    torch.testing.assert_close(got.cpu(), want, rtol=rtol, atol=atol, equal_nan=True)


torch.manual_seed(0)

op = torch.nn.GroupNorm(32, 512).eval()

x = torch.randn(1, 512, 16, 16) + 10

print("--- reference ---", flush=True)
with torch.no_grad():
    expected = op(x.clone())

print("--- compile ---", flush=True)
device = torch_xla.device()
op = op.to(device)
x = x.to(device)
compiled = torch.compile(op, backend="openxla")
with torch.no_grad():
    actual = compiled(x)
torch_xla.sync()

print("--- run ---", flush=True)
actual = [t.cpu() for t in tensors(actual)]

print("--- compare ---", flush=True)
for got, want in zip(tensors(actual), tensors(expected), strict=True):
    check(got, want)
print("OK")
