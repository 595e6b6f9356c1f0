# /// script
# dependencies = ["torch"]
# ///

"""A control: eager softmax against its definition, on a transposed input."""

import torch
import torch.nn.functional as F
from torch.utils._pytree import tree_leaves


def tensors(result):
    return [leaf for leaf in tree_leaves(result) if torch.is_tensor(leaf)]


def check(got, want):
    want = want.to(got.dtype)
    rtol = atol = 0
    if want.is_floating_point() or want.is_complex():
        # Rounding may cost a share of each value, or of the typical one near zero.
        sizes = want.abs().double().nan_to_num(posinf=0)
        rtol = max(0.0001, 4 * torch.finfo(want.dtype).eps)
        atol = 2 * rtol * sizes[sizes > 0].median().nan_to_num(1).item()
    torch.testing.assert_close(got.cpu(), want, rtol=rtol, atol=atol, equal_nan=True)


torch.manual_seed(0)


def op(x):
    return F.softmax(x, dim=-1)


x = torch.randn(64, 300).permute(1, 0).contiguous().permute(1, 0)


def reference(x):
    return x.exp() / x.exp().sum(-1, keepdim=True)


print("--- reference ---", flush=True)
expected = reference(x.clone())
expected = [torch.as_tensor(leaf) for leaf in tree_leaves(expected)]

print("--- run ---", flush=True)
actual = op(x)

print("--- compare ---", flush=True)
for got, want in zip(tensors(actual), tensors(expected), strict=True):
    check(got, want)
print("OK")
