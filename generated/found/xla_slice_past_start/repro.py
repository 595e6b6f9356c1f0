# /// script
# requires-python = "==3.13.*"
# dependencies = ["numpy==2.6.0", "torch==2.9.1", "torch_xla==2.9.0"]
# ///

"""A slice that starts before the tensor does, which eager clamps. Found by fuzzing."""

import os

os.environ["PJRT_DEVICE"] = "CPU"

import torch
import torch_xla

torch.manual_seed(0)


def op(x):
    return x[:, -2:]


x = torch.randn(1, 1)

print("--- compile ---", flush=True)
device = torch_xla.device()
x = x.to(device)
actual = op(x)
torch_xla.sync()

print("--- run ---", flush=True)
print(actual)
