// StableHLO, from torch_xla 2.9.0 (traced with torch's Core ATen decompositions, as tt-xla is not installed): jax-tt-plugin 0.1.3 fails on it before TTIR exists
module @IrToHlo.12 attributes {mhlo.cross_program_prefetches = [], mhlo.input_output_alias = [], mhlo.is_dynamic = false, mhlo.use_auto_spmd_partitioning = false} {
  func.func @main(%arg0: tensor<8xbf16>, %arg1: tensor<8x8x3x3x3xbf16>, %arg2: tensor<1x8x4x8x8xbf16>) -> tensor<1x8x9x17x17xbf16> {
    %0 = stablehlo.transpose %arg1, dims = [2, 3, 4, 1, 0] {result_layout = dense<[2, 1, 0, 3, 4]> : tensor<5xindex>, xla_shape = "bf16[3,3,3,8,8]{2,1,0,3,4}"} : (tensor<8x8x3x3x3xbf16>) -> tensor<3x3x3x8x8xbf16>
    %1 = stablehlo.reverse %0, dims = [0, 1, 2] {result_layout = dense<[2, 1, 0, 3, 4]> : tensor<5xindex>, xla_shape = "bf16[3,3,3,8,8]{2,1,0,3,4}"} : tensor<3x3x3x8x8xbf16>
    %2 = stablehlo.convolution(%arg2, %1) dim_numbers = [b, f, 0, 1, 2]x[0, 1, 2, o, i]->[b, f, 0, 1, 2], window = {stride = [1, 1, 1], pad = [[2, 2], [2, 2], [2, 2]], lhs_dilate = [2, 2, 2], rhs_dilate = [1, 1, 1], reverse = [false, false, false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<1x8x4x8x8xbf16>, tensor<3x3x3x8x8xbf16>) -> tensor<1x8x9x17x17xbf16>
    %3 = stablehlo.broadcast_in_dim %arg0, dims = [1] : (tensor<8xbf16>) -> tensor<1x8x9x17x17xbf16>
    %4 = stablehlo.add %2, %3 : tensor<1x8x9x17x17xbf16>
    return %4 : tensor<1x8x9x17x17xbf16>
  }
}
