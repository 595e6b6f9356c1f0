# /// script
# requires-python = "==3.11.*"
# dependencies = ["numpy==2.4.6", "setuptools==65.5.0", "torch==2.9.0"]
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
