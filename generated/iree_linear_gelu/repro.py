# /// script
# requires-python = "==3.13.*"
# dependencies = ["iree-base-compiler==3.14.0", "iree-base-runtime==3.14.0", "numpy==2.6.0", "torch==2.9.1", "torch_xla==2.9.0"]
# ///

"""torch_xla writes erf as a custom call, which IREE does not know."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from signal import raise_signal

os.environ["PJRT_DEVICE"] = "CPU"

import torch
import torch_xla
import torch_xla.core.xla_model as xm
from torch import nn
from torch.utils._pytree import tree_leaves

# The tools beside this Python or on the PATH, or else those of `opspec setup iree`.
cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}:{cache}/opspec/iree/tools"


def tensors(result):
    return [leaf for leaf in tree_leaves(result) if torch.is_tensor(leaf)]


def run(*command, **keywords):
    """Runs a tool, and dies as it does."""
    status = subprocess.run(command, check=False, **keywords).returncode
    if status < 0:
        raise_signal(-status)
    if status:
        sys.exit(status)


def input_flag(array, path):
    path.write_bytes(array.cpu().flatten().view(torch.uint8).numpy().tobytes())
    dtype = str(array.dtype).removeprefix("torch.")
    dtype = dtype.replace("float", "f").replace("int", "i").replace("bool", "i1")
    return f"--input={'x'.join([*map(str, array.shape), dtype])}=@{path}"


torch.manual_seed(0)

op = nn.Sequential(nn.Linear(64, 256), nn.GELU()).eval()

x = torch.randn(8, 64)

print("--- trace ---", flush=True)
device = torch_xla.device()
op = op.to(device)
x = x.to(device)
with torch.no_grad():
    results = tensors(op(x))
assert results and all(t.is_xla for t in results), "the op must return tensors, on the device"
mlir = xm.get_stablehlo(results)
_, arguments = torch_xla._XLAC._get_tensors_xla_device_data_node(results)

print("--- compile ---", flush=True)
folder = Path(tempfile.mkdtemp())
(folder / "minimal.mlir").write_text(mlir)
flags = [
    "--iree-input-type=stablehlo",
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=generic",
]
run("iree-compile", "minimal.mlir", "-o", "minimal.vmfb", *flags, cwd=folder)

print("--- run ---", flush=True)
flags = [input_flag(array, folder / f"argument{n}.bin") for n, array in enumerate(arguments)]
run("iree-run-module", "--module=minimal.vmfb", "--function=main", *flags, cwd=folder)
shutil.rmtree(folder)
