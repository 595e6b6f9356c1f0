// StableHLO, from torch_xla 2.9.0
module @IrToHlo.38 attributes {mhlo.cross_program_prefetches = [], mhlo.input_output_alias = [], mhlo.is_dynamic = false, mhlo.use_auto_spmd_partitioning = false} {
  func.func @main(%arg0: tensor<1x1x1xf32>) -> tensor<1x1x1xf32> {
    %cst = stablehlo.constant dense<2.000000e+00> : tensor<1x1x1xf32>
    %cst_0 = stablehlo.constant dense<9.000000e+00> : tensor<1x1x1xf32>
    %cst_1 = stablehlo.constant dense<[[0.000000e+00, 0.000000e+00, 0.000000e+00], [0.000000e+00, 1.000000e+00, 0.000000e+00], [0.000000e+00, 0.000000e+00, 0.000000e+00]]> : tensor<3x3xf32>
    %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.reshape %arg0 : (tensor<1x1x1xf32>) -> tensor<1x1x1x1xf32>
    %1 = stablehlo.pad %0, %cst_2, low = [0, 0, 1, 1], high = [0, 0, 1, 1], interior = [0, 0, 0, 0] : (tensor<1x1x1x1xf32>, tensor<f32>) -> tensor<1x1x3x3xf32>
    %2 = "stablehlo.reduce_window"(%1, %cst_2) <{base_dilations = array<i64: 1, 1, 1, 1>, padding = dense<0> : tensor<4x2xi64>, window_dilations = array<i64: 1, 1, 1, 1>, window_dimensions = array<i64: 1, 1, 3, 3>, window_strides = array<i64: 1, 1, 1, 1>}> ({
    ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>):
      %9 = stablehlo.add %arg1, %arg2 : tensor<f32>
      stablehlo.return %9 : tensor<f32>
    }) : (tensor<1x1x3x3xf32>, tensor<f32>) -> tensor<1x1x1x1xf32>
    %3 = "stablehlo.reduce_window"(%cst_1, %cst_2) <{base_dilations = array<i64: 1, 1>, padding = dense<0> : tensor<2x2xi64>, window_dilations = array<i64: 1, 1>, window_dimensions = array<i64: 3, 3>, window_strides = array<i64: 1, 1>}> ({
    ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>):
      %9 = stablehlo.add %arg1, %arg2 : tensor<f32>
      stablehlo.return %9 : tensor<f32>
    }) : (tensor<3x3xf32>, tensor<f32>) -> tensor<1x1xf32>
    %4 = stablehlo.reshape %3 : (tensor<1x1xf32>) -> tensor<1x1x1x1xf32>
    %5 = stablehlo.divide %2, %4 : tensor<1x1x1x1xf32>
    %6 = stablehlo.reshape %5 : (tensor<1x1x1x1xf32>) -> tensor<1x1x1xf32>
    %7 = stablehlo.multiply %6, %cst_0 : tensor<1x1x1xf32>
    %8 = stablehlo.divide %7, %cst : tensor<1x1x1xf32>
    return %8 : tensor<1x1x1xf32>
  }
}
