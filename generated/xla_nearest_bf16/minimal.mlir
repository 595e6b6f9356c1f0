// StableHLO, from torch_xla 2.9.0
module @IrToHlo.55 attributes {mhlo.cross_program_prefetches = [], mhlo.input_output_alias = [], mhlo.is_dynamic = false, mhlo.use_auto_spmd_partitioning = false} {
  func.func @main(%arg0: tensor<1x32x160x160xbf16>) -> tensor<1x32x320x320xbf16> {
    %cst = stablehlo.constant dense<1.590000e+02> : tensor<320xbf16>
    %cst_0 = stablehlo.constant dense<5.000000e-01> : tensor<320xbf16>
    %cst_1 = stablehlo.constant dense<1.000000e+00> : tensor<320x1xbf16>
    %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<bf16>
    %0 = stablehlo.reduce(%cst_1 init: %cst_2) applies stablehlo.add across dimensions = [1] : (tensor<320x1xbf16>, tensor<bf16>) -> tensor<320xbf16>
    %1 = stablehlo.reshape %0 : (tensor<320xbf16>) -> tensor<320x1xbf16>
    %2 = stablehlo.divide %cst_1, %1 : tensor<320x1xbf16>
    %3 = stablehlo.dot_general %2, %2, contracting_dims = [] x [], precision = [DEFAULT, DEFAULT] : (tensor<320x1xbf16>, tensor<320x1xbf16>) -> tensor<320x1x320x1xbf16>
    %4 = stablehlo.transpose %arg0, dims = [0, 3, 2, 1] {result_layout = dense<[1, 2, 3, 0]> : tensor<4xindex>, xla_shape = "bf16[1,160,160,32]{1,2,3,0}"} : (tensor<1x32x160x160xbf16>) -> tensor<1x160x160x32xbf16>
    %5 = stablehlo.iota dim = 0 : tensor<320xbf16>
    %6 = stablehlo.multiply %5, %cst_0 : tensor<320xbf16>
    %7 = stablehlo.floor %6 : tensor<320xbf16>
    %8 = stablehlo.minimum %7, %cst : tensor<320xbf16>
    %9 = stablehlo.broadcast_in_dim %8, dims = [0] : (tensor<320xbf16>) -> tensor<320x320x1xbf16>
    %10 = stablehlo.broadcast_in_dim %8, dims = [1] : (tensor<320xbf16>) -> tensor<320x320x1xbf16>
    %11 = stablehlo.concatenate %9, %10, dim = 2 : (tensor<320x320x1xbf16>, tensor<320x320x1xbf16>) -> tensor<320x320x2xbf16>
    %12 = stablehlo.convert %11 : (tensor<320x320x2xbf16>) -> tensor<320x320x2xi32>
    %13 = "stablehlo.gather"(%4, %12) <{dimension_numbers = #stablehlo.gather<offset_dims = [0, 1, 2, 3], start_index_map = [1, 2], index_vector_dim = 2>, indices_are_sorted = false, slice_sizes = array<i64: 1, 1, 1, 32>}> : (tensor<1x160x160x32xbf16>, tensor<320x320x2xi32>) -> tensor<1x1x1x32x320x320xbf16>
    %14 = stablehlo.dot_general %3, %13, batching_dims = [2, 0] x [4, 5], contracting_dims = [3, 1] x [1, 2], precision = [DEFAULT, DEFAULT] : (tensor<320x1x320x1xbf16>, tensor<1x1x1x32x320x320xbf16>) -> tensor<320x320x1x32xbf16>
    %15 = stablehlo.reshape %14 : (tensor<320x320x1x32xbf16>) -> tensor<1x320x320x32xbf16>
    %16 = stablehlo.transpose %15, dims = [0, 3, 2, 1] {result_layout = dense<[1, 0, 2, 3]> : tensor<4xindex>, xla_shape = "bf16[1,32,320,320]{1,0,2,3}"} : (tensor<1x320x320x32xbf16>) -> tensor<1x32x320x320xbf16>
    return %16 : tensor<1x32x320x320xbf16>
  }
}
