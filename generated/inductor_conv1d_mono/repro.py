# /// script
# requires-python = "==3.13.*"
# dependencies = ["numpy==2.6.0", "setuptools==84.2.1", "torch==2.9.1"]
# ///

"""Stride assertion for one transposed input channel."""

import torch
import torch.nn.functional as F

torch.manual_seed(0)


def op(x, w):
    return F.conv1d(x.transpose(1, 2), w, padding=2)


x = torch.randn(8, 16000, 1)
w = torch.randn(32, 1, 5)

print("--- run ---", flush=True)
compiled = torch.compile(op)
actual = compiled(x, w)
