// StableHLO, from torch_xla 2.9.0
module @IrToHlo.15 attributes {mhlo.cross_program_prefetches = [], mhlo.input_output_alias = [], mhlo.is_dynamic = false, mhlo.use_auto_spmd_partitioning = false} {
  func.func @main(%arg0: tensor<f32>) -> tensor<f32> {
    %cst = stablehlo.constant dense<-0.000000e+00> : tensor<f32>
    %cst_0 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %0 = stablehlo.abs %arg0 : tensor<f32>
    %1 = stablehlo.power %0, %cst_0 : tensor<f32>
    %2 = stablehlo.power %1, %cst : tensor<f32>
    return %2 : tensor<f32>
  }
}
