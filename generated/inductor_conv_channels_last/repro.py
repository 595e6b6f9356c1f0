# /// script
# dependencies = ["numpy", "setuptools", "torch"]
# ///

"""A control: a convolution of a channels-last input."""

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


def op(x, w):
    return F.conv2d(x, w, padding=1).relu()


x = torch.randn(2, 16, 14, 14).to(memory_format=torch.channels_last)
w = torch.randn(32, 16, 3, 3)

print("--- reference ---", flush=True)
expected = op(x.clone(), w.clone())

print("--- run ---", flush=True)
compiled = torch.compile(op)
actual = compiled(x, w)

print("--- compare ---", flush=True)
for got, want in zip(tensors(actual), tensors(expected), strict=True):
    check(got, want)
print("OK")
