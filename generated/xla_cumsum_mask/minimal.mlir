// StableHLO, from torch_xla 2.9.0
module @IrToHlo.10 attributes {mhlo.cross_program_prefetches = [], mhlo.input_output_alias = [], mhlo.is_dynamic = false, mhlo.use_auto_spmd_partitioning = false} {
  func.func @main(%arg0: tensor<8x512xi1>) -> tensor<8x512xui8> {
    %c = stablehlo.constant dense<0> : tensor<ui8>
    %0 = stablehlo.convert %arg0 : (tensor<8x512xi1>) -> tensor<8x512xui8>
    %1 = "stablehlo.reduce_window"(%0, %c) <{base_dilations = array<i64: 1, 1>, padding = dense<[[0, 0], [511, 0]]> : tensor<2x2xi64>, window_dilations = array<i64: 1, 1>, window_dimensions = array<i64: 1, 512>, window_strides = array<i64: 1, 1>}> ({
    ^bb0(%arg1: tensor<ui8>, %arg2: tensor<ui8>):
      %2 = stablehlo.add %arg1, %arg2 : tensor<ui8>
      stablehlo.return %2 : tensor<ui8>
    }) : (tensor<8x512xui8>, tensor<ui8>) -> tensor<8x512xui8>
    return %1 : tensor<8x512xui8>
  }
}
