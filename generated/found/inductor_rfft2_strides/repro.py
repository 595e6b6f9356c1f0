# /// script
# requires-python = "==3.11.*"
# dependencies = ["numpy==2.4.6", "setuptools==65.5.0", "torch==2.9.0"]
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
