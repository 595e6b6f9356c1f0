# /// script
# requires-python = "==3.13.*"
# dependencies = ["numpy==2.6.0", "torch==2.9.1", "torch_xla==2.9.0"]
# ///

"""The error of xla_cummax_ret_check, through torch.compile."""

import os

os.environ["PJRT_DEVICE"] = "CPU"

import torch
import torch_xla

torch.manual_seed(0)


def op(x):
    return torch.cummax(x, dim=-1).values


x = torch.randn(1, 17)

print("--- compile ---", flush=True)
device = torch_xla.device()
x = x.to(device)
compiled = torch.compile(op, backend="openxla")
actual = compiled(x)
torch_xla.sync()

print("--- run ---", flush=True)
print(actual)
