# /// script
# dependencies = ["numpy", "setuptools", "torch"]
# ///

"""A control: LayerNorm and its gradients through Inductor."""

import torch
from torch.utils._pytree import tree_leaves


def tensors(result):
    return [leaf for leaf in tree_leaves(result) if torch.is_tensor(leaf)]


def with_gradients(*inputs):
    inputs = [t.detach().requires_grad_(t.is_floating_point() or t.is_complex()) for t in inputs]
    result = op(*(t.clone() for t in inputs))
    outputs = [t for t in tensors(result) if t.requires_grad]
    sources = [t for t in [*inputs, *op.parameters()] if t.requires_grad]
    # Uneven weights: under a plain sum the gradient of a softmax or a norm is zero.
    weights = [torch.arange(t.numel(), device=t.device).cos().view(t.shape).to(t.dtype) for t in outputs]
    return result, torch.autograd.grad(outputs, sources, weights, materialize_grads=True)


def check(got, want):
    rtol = atol = 0
    if want.is_floating_point() or want.is_complex():
        # Rounding may cost a share of each value, or of the typical one near zero.
        sizes = want.abs().double().nan_to_num(posinf=0)
        rtol = max(0.0001, 4 * torch.finfo(want.dtype).eps)
        atol = 2 * rtol * sizes[sizes > 0].median().nan_to_num(1).item()
    torch.testing.assert_close(got.cpu(), want, rtol=rtol, atol=atol, equal_nan=True)


torch.manual_seed(0)

op = torch.nn.LayerNorm(768).eval()

x = torch.randn(2, 128, 768)

print("--- reference ---", flush=True)
expected = with_gradients(x.clone())

print("--- run ---", flush=True)
op = torch.compile(op)
actual = with_gradients(x)

print("--- compare ---", flush=True)
for got, want in zip(tensors(actual), tensors(expected), strict=True):
    check(got, want)
print("OK")
