#!/bin/sh
cd "$(dirname "$0")" || exit
exec iree-compile minimal.mlir -o minimal.vmfb --iree-input-type=stablehlo --iree-hal-target-device=local --iree-hal-local-target-device-backends=llvm-cpu --iree-llvmcpu-target-cpu=generic
