"""Written for a Tenstorrent card. The transposed convolution does not compile."""

import torch
import torch_xla
import torch_xla.runtime as xr
from torch import nn


def main():
    xr.set_device_type("TT")
    torch_xla.set_custom_compile_options({"optimization_level": 0})
    model = nn.Sequential(
        nn.Conv3d(4, 8, 3), nn.GroupNorm(2, 8), nn.SiLU(), nn.ConvTranspose3d(8, 4, 3, stride=2)
    )
    model = torch.compile(model.to(torch.bfloat16).eval(), backend="tt")
    device = torch_xla.device()
    with torch.no_grad():
        print(model.to(device)(torch.randn(1, 4, 6, 10, 10, dtype=torch.bfloat16).to(device)).cpu())


if __name__ == "__main__":
    main()
