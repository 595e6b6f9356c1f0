# /// script
# requires-python = "==3.13.*"
# dependencies = ["numpy==2.6.0", "torch==2.9.1", "torch_xla==2.9.0"]
# ///

"""A segfault for an input without a batch dimension. Found by fuzzing torch's catalogue."""

import os

os.environ["PJRT_DEVICE"] = "CPU"

import torch
import torch.nn.functional as F
import torch_xla

torch.manual_seed(0)


def op(x, y):
    return F.nll_loss(x, y)


x = torch.tensor([2.0, 0.0], dtype=torch.float32)
y = torch.tensor(1, dtype=torch.int64)

print("--- compile ---", flush=True)
device = torch_xla.device()
x = x.to(device)
y = y.to(device)
actual = op(x, y)
torch_xla.sync()

print("--- run ---", flush=True)
print(actual)
