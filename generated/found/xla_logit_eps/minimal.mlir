// StableHLO, from torch_xla 2.9.0
module @IrToHlo.16 attributes {mhlo.cross_program_prefetches = [], mhlo.input_output_alias = [], mhlo.is_dynamic = false, mhlo.use_auto_spmd_partitioning = false} {
  func.func @main(%arg0: tensor<f32>) -> tensor<f32> {
    %cst = stablehlo.constant dense<8.000000e-01> : tensor<f32>
    %cst_0 = stablehlo.constant dense<2.000000e-01> : tensor<f32>
    %cst_1 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
    %cst_2 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %cst_3 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.compare  LT, %arg0, %cst_3 : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %1 = stablehlo.compare  GT, %arg0, %cst_2 : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %2 = stablehlo.or %0, %1 : tensor<i1>
    %3 = stablehlo.clamp %arg0, %cst_0, %cst : tensor<f32>
    %4 = stablehlo.subtract %cst_2, %3 : tensor<f32>
    %5 = stablehlo.divide %3, %4 : tensor<f32>
    %6 = stablehlo.log %5 : tensor<f32>
    %7 = stablehlo.select %2, %cst_1, %6 : tensor<i1>, tensor<f32>
    return %7 : tensor<f32>
  }
}
