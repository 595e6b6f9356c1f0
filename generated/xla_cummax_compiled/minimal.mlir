// StableHLO, from torch_xla 2.9.0
module @IrToHlo.21 attributes {mhlo.cross_program_prefetches = [], mhlo.input_output_alias = [], mhlo.is_dynamic = false, mhlo.use_auto_spmd_partitioning = false} {
  func.func @main(%arg0: tensor<1x17xf32>) -> tensor<1x17xf32> {
    %c = stablehlo.constant dense<0> : tensor<i32>
    %cst = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %0 = stablehlo.iota dim = 0 : tensor<17xi32>
    %1 = stablehlo.reshape %0 : (tensor<17xi32>) -> tensor<1x17xi32>
    %2:2 = "stablehlo.reduce_window"(%arg0, %1, %cst, %c) <{base_dilations = array<i64: 1, 1>, padding = dense<[[0, 0], [16, 0]]> : tensor<2x2xi64>, window_dilations = array<i64: 1, 1>, window_dimensions = array<i64: 1, 17>, window_strides = array<i64: 1, 1>}> ({
    ^bb0(%arg1: tensor<f32>, %arg2: tensor<i32>, %arg3: tensor<f32>, %arg4: tensor<i32>):
      %3 = stablehlo.compare  GE, %arg1, %arg3 : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %4 = stablehlo.select %3, %arg1, %arg3 : tensor<i1>, tensor<f32>
      %5 = stablehlo.compare  EQ, %arg1, %arg3 : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %6 = stablehlo.minimum %arg2, %arg4 : tensor<i32>
      %7 = stablehlo.select %3, %arg2, %arg4 : tensor<i1>, tensor<i32>
      %8 = stablehlo.select %5, %6, %7 : tensor<i1>, tensor<i32>
      stablehlo.return %4, %8 : tensor<f32>, tensor<i32>
    }) : (tensor<1x17xf32>, tensor<1x17xi32>, tensor<f32>, tensor<i32>) -> (tensor<1x17xf32>, tensor<1x17xi32>)
    return %2#0 : tensor<1x17xf32>
  }
}
