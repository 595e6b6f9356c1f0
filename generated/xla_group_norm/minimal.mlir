// StableHLO, from torch_xla 2.9.0
module @IrToHlo.47 attributes {mhlo.cross_program_prefetches = [], mhlo.input_output_alias = [], mhlo.is_dynamic = false, mhlo.use_auto_spmd_partitioning = false} {
  func.func @main(%arg0: tensor<512xf32>, %arg1: tensor<1x512x16x16xf32>, %arg2: tensor<512xf32>) -> tensor<1x512x16x16xf32> {
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<32xf32>
    %cst_0 = stablehlo.constant dense<1.000000e+00> : tensor<32xf32>
    %0 = stablehlo.reshape %arg1 : (tensor<1x512x16x16xf32>) -> tensor<1x32x4096xf32>
    %output, %batch_mean, %batch_var = "stablehlo.batch_norm_training"(%0, %cst_0, %cst) <{epsilon = 9.99999974E-6 : f32, feature_index = 1 : i64}> : (tensor<1x32x4096xf32>, tensor<32xf32>, tensor<32xf32>) -> (tensor<1x32x4096xf32>, tensor<32xf32>, tensor<32xf32>)
    %1 = stablehlo.reshape %arg2 : (tensor<512xf32>) -> tensor<1x512xf32>
    %2 = stablehlo.broadcast_in_dim %1, dims = [0, 1] : (tensor<1x512xf32>) -> tensor<1x512x16x16xf32>
    %3 = stablehlo.reshape %output : (tensor<1x32x4096xf32>) -> tensor<1x512x16x16xf32>
    %4 = stablehlo.reshape %arg0 : (tensor<512xf32>) -> tensor<1x512xf32>
    %5 = stablehlo.broadcast_in_dim %4, dims = [0, 1] : (tensor<1x512xf32>) -> tensor<1x512x16x16xf32>
    %6 = stablehlo.multiply %3, %5 : tensor<1x512x16x16xf32>
    %7 = stablehlo.add %2, %6 : tensor<1x512x16x16xf32>
    return %7 : tensor<1x512x16x16xf32>
  }
}
