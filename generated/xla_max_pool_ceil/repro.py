# /// script
# requires-python = "==3.13.*"
# dependencies = ["numpy==2.6.0", "torch==2.9.1", "torch_xla==2.9.0"]
# ///

"""Fails only where H or W is 2: eager rejects 1, and 3 passes."""

import os

os.environ["PJRT_DEVICE"] = "CPU"

import torch
import torch.nn.functional as F
import torch_xla

torch.manual_seed(0)


def op(x):
    return F.max_pool2d(x, 3, stride=2, ceil_mode=True)


x = torch.randn(8, 512, 2, 13)

print("--- compile ---", flush=True)
device = torch_xla.device()
x = x.to(device)
actual = op(x)
torch_xla.sync()

print("--- run ---", flush=True)
print(actual)
