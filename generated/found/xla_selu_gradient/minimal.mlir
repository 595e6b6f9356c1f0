// StableHLO, from torch_xla 2.9.0
module @IrToHlo.32 attributes {mhlo.cross_program_prefetches = [], mhlo.input_output_alias = [], mhlo.is_dynamic = false, mhlo.use_auto_spmd_partitioning = false} {
  func.func @main(%arg0: tensor<f64>, %arg1: tensor<f64>, %arg2: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
    %cst = stablehlo.constant dense<1.75809932> : tensor<f32>
    %cst_0 = stablehlo.constant dense<1.05070102> : tensor<f32>
    %cst_1 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %0 = stablehlo.compare  LE, %arg2, %cst_2 : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %1 = stablehlo.convert %arg1 : (tensor<f64>) -> tensor<f32>
    %2 = stablehlo.exponential %arg2 : tensor<f32>
    %3 = stablehlo.subtract %2, %cst_1 : tensor<f32>
    %4 = stablehlo.multiply %1, %3 : tensor<f32>
    %5 = stablehlo.select %0, %4, %arg2 : tensor<i1>, tensor<f32>
    %6 = stablehlo.convert %arg0 : (tensor<f64>) -> tensor<f32>
    %7 = stablehlo.multiply %5, %6 : tensor<f32>
    %8 = stablehlo.compare  GT, %arg2, %cst_2 : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %9 = stablehlo.add %arg2, %cst : tensor<f32>
    %10 = stablehlo.select %8, %cst_0, %9 : tensor<i1>, tensor<f32>
    return %7, %10 : tensor<f32>, tensor<f32>
  }
}
