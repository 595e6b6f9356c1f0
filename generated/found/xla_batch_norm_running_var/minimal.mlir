// StableHLO, from torch_xla 2.9.0
module @IrToHlo.15 attributes {mhlo.cross_program_prefetches = [], mhlo.input_output_alias = [], mhlo.is_dynamic = false, mhlo.use_auto_spmd_partitioning = false} {
  func.func @main(%arg0: tensor<1xf32>, %arg1: tensor<1xf32>, %arg2: tensor<1xf32>, %arg3: tensor<1xf32>, %arg4: tensor<1x1x2xf32>) -> tensor<1x1x2xf32> {
    %output, %batch_mean, %batch_var = "stablehlo.batch_norm_training"(%arg4, %arg3, %arg2) <{epsilon = 6.000000e-01 : f32, feature_index = 1 : i64}> : (tensor<1x1x2xf32>, tensor<1xf32>, tensor<1xf32>) -> (tensor<1x1x2xf32>, tensor<1xf32>, tensor<1xf32>)
    return %output : tensor<1x1x2xf32>
  }
}
