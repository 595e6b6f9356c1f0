# /// script
# dependencies = ["numpy", "setuptools", "torch"]
# ///

"""Wrong values for H or W in 2..9."""

import torch
import torch.nn.functional as F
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


def op(x):
    return F.interpolate(x, scale_factor=1.1, mode="bilinear")


x = torch.randn(1, 256, 7, 7)

print("--- reference ---", flush=True)
expected = op(x.clone())

print("--- run ---", flush=True)
compiled = torch.compile(op)
actual = compiled(x)

print("--- compare ---", flush=True)
for got, want in zip(tensors(actual), tensors(expected), strict=True):
    check(got, want)
print("OK")
