# /// script
# requires-python = "==3.11.*"
# dependencies = ["numpy==2.4.6", "torch==2.9.0", "torch_xla==2.9.0"]
# ///

"""Divides by zero. Found by fuzzing torch's catalogue."""

import os

os.environ["PJRT_DEVICE"] = "CPU"

import torch
import torch_xla

torch.manual_seed(0)


def op(x):
    return torch.roll(x, 1, dims=0)


x = torch.randn(0)

print("--- compile ---", flush=True)
device = torch_xla.device()
x = x.to(device)
actual = op(x)
torch_xla.sync()

print("--- run ---", flush=True)
print(actual)
