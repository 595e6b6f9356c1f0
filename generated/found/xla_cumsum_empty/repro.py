# /// script
# requires-python = "==3.13.*"
# dependencies = ["numpy==2.6.0", "torch==2.9.1", "torch_xla==2.9.0"]
# ///

"""Lowering fails when the dimension is empty. Found by fuzzing."""

import os

os.environ["PJRT_DEVICE"] = "CPU"

import torch
import torch_xla

torch.manual_seed(0)


def op(x):
    return x.cumsum(-1)


x = torch.randn(1, 0)

print("--- compile ---", flush=True)
device = torch_xla.device()
x = x.to(device)
actual = op(x)
torch_xla.sync()

print("--- run ---", flush=True)
print(actual)
