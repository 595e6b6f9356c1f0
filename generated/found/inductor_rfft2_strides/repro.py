# /// script
# requires-python = "==3.13.*"
# dependencies = ["numpy==2.6.0", "setuptools==84.2.1", "torch==2.9.1"]
# ///

"""Inductor expects other strides than the kernel gives. Found by fuzzing torch's catalogue."""

import torch

torch.manual_seed(0)


def op(x):
    return torch.fft.rfft2(x, dim=0)


x = torch.randn(2, 2)

print("--- run ---", flush=True)
compiled = torch.compile(op)
actual = compiled(x)
