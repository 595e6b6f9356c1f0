# /// script
# requires-python = "==3.13.*"
# dependencies = ["numpy==2.6.0", "torch==2.9.1", "torch_xla==2.9.0"]
# ///

"""A failed check aborts the process. Found by fuzzing torch's catalogue."""

import os

os.environ["PJRT_DEVICE"] = "CPU"

import torch
import torch_xla

torch.manual_seed(0)


def op(y):
    return torch.istft(y, 4, return_complex=True)


y = torch.randn(1, 4, 2, dtype=torch.complex64)

print("--- compile ---", flush=True)
device = torch_xla.device()
y = y.to(device)
actual = op(y)
torch_xla.sync()

print("--- run ---", flush=True)
print(actual)
