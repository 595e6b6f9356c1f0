"""Fails in the conversion to TTIR, so there is no TTIR of it. Needs no card."""

import torch
import torch_xla
import torch_xla.runtime as xr

# For a full log:
#   TTXLA_LOGGER_LEVEL=DEBUG XLA_HLO_DEBUG=1 TTMLIR_RUNTIME_LOGGER_LEVEL=DEBUG python repro.py &> minimal.log

xr.set_device_type("TT")

torch.manual_seed(0)

op = torch.nn.ConvTranspose3d(8, 8, 3, stride=2).to(torch.bfloat16).eval()

x = torch.randn(1, 8, 4, 8, 8, dtype=torch.bfloat16)

print("--- compile ---", flush=True)
device = torch_xla.device()
op = op.to(device)
x = x.to(device)
compiled = torch.compile(op, backend="tt")
with torch.no_grad():
    actual = compiled(x)
torch_xla.sync()

print("--- run ---", flush=True)
print(actual)
