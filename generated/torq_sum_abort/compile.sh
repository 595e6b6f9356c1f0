#!/bin/sh
cd "$(dirname "$0")" || exit
exec torq-compile minimal.mlir -o minimal.vmfb --torq-target-host-triple=native
