// StableHLO, from torch_xla 2.9.0
module @IrToHlo.8 attributes {mhlo.cross_program_prefetches = [], mhlo.input_output_alias = [], mhlo.is_dynamic = false, mhlo.use_auto_spmd_partitioning = false} {
  func.func @main(%arg0: tensor<32x16x3x3xf32>, %arg1: tensor<2x16x14x14xf32>) -> tensor<2x32x14x14xf32> {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<2x32x14x14xf32>
    %0 = stablehlo.convolution(%arg1, %arg0) dim_numbers = [b, f, 0, 1]x[o, i, 0, 1]->[b, f, 0, 1], window = {stride = [1, 1], pad = [[1, 1], [1, 1]], lhs_dilate = [1, 1], rhs_dilate = [1, 1], reverse = [false, false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<2x16x14x14xf32>, tensor<32x16x3x3xf32>) -> tensor<2x32x14x14xf32>
    %1 = stablehlo.maximum %0, %cst : tensor<2x32x14x14xf32>
    return %1 : tensor<2x32x14x14xf32>
  }
}
