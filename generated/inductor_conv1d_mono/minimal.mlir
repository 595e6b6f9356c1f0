// StableHLO, from torch_xla 2.9.0
module @IrToHlo.9 attributes {mhlo.cross_program_prefetches = [], mhlo.input_output_alias = [], mhlo.is_dynamic = false, mhlo.use_auto_spmd_partitioning = false} {
  func.func @main(%arg0: tensor<32x1x5xf32>, %arg1: tensor<8x16000x1xf32>) -> tensor<8x32x16000xf32> {
    %0 = stablehlo.reshape %arg1 : (tensor<8x16000x1xf32>) -> tensor<8x1x1x16000xf32>
    %1 = stablehlo.reshape %arg0 : (tensor<32x1x5xf32>) -> tensor<32x1x1x5xf32>
    %2 = stablehlo.convolution(%0, %1) dim_numbers = [b, f, 0, 1]x[o, i, 0, 1]->[b, f, 0, 1], window = {stride = [1, 1], pad = [[0, 0], [2, 2]], lhs_dilate = [1, 1], rhs_dilate = [1, 1], reverse = [false, false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<8x1x1x16000xf32>, tensor<32x1x1x5xf32>) -> tensor<8x32x1x16000xf32>
    %3 = stablehlo.reshape %2 : (tensor<8x32x1x16000xf32>) -> tensor<8x32x16000xf32>
    return %3 : tensor<8x32x16000xf32>
  }
}
