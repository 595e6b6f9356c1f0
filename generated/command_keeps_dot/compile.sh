#!/bin/sh
cd "$(dirname "$0")" || exit
exec grep -q stablehlo.dot_general minimal.mlir
