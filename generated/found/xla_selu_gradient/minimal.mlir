// StableHLO, from torch_xla 2.9.0
module @IrToHlo.62 attributes {mhlo.cross_program_prefetches = [], mhlo.input_output_alias = [], mhlo.is_dynamic = false, mhlo.use_auto_spmd_partitioning = false} {
  func.func @main(%arg0: tensor<f64>, %arg1: tensor<f64>, %arg2: tensor<f32>, %arg3: tensor<f32>, %arg4: tensor<f32>, %arg5: tensor<i64>) -> (tensor<f32>, tensor<f32>) {
    %cst = stablehlo.constant dense<1.75809932> : tensor<f32>
    %cst_0 = stablehlo.constant dense<1.05070102> : tensor<f32>
    %c = stablehlo.constant dense<0> : tensor<1xi64>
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
    %8 = stablehlo.reshape %arg5 : (tensor<i64>) -> tensor<1xi64>
    %9 = stablehlo.abs %8 : tensor<1xi64>
    %10 = stablehlo.remainder %c, %9 : tensor<1xi64>
    %11 = stablehlo.sign %10 : tensor<1xi64>
    %12 = stablehlo.sign %8 : tensor<1xi64>
    %13 = stablehlo.multiply %11, %12 : tensor<1xi64>
    %14 = stablehlo.compare  LT, %13, %c : (tensor<1xi64>, tensor<1xi64>) -> tensor<1xi1>
    %15 = stablehlo.convert %14 : (tensor<1xi1>) -> tensor<1xi64>
    %16 = stablehlo.multiply %8, %15 : tensor<1xi64>
    %17 = stablehlo.add %10, %16 : tensor<1xi64>
    %18 = stablehlo.convert %17 : (tensor<1xi64>) -> tensor<1xf32>
    %19 = stablehlo.reshape %arg4 : (tensor<f32>) -> tensor<1xf32>
    %20 = stablehlo.subtract %18, %19 : tensor<1xf32>
    %21 = stablehlo.reshape %arg3 : (tensor<f32>) -> tensor<1xf32>
    %22 = stablehlo.divide %20, %21 : tensor<1xf32>
    %23 = stablehlo.reshape %22 : (tensor<1xf32>) -> tensor<f32>
    %24 = stablehlo.compare  GT, %arg2, %cst_2 : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %25 = stablehlo.add %arg2, %cst : tensor<f32>
    %26 = stablehlo.select %24, %cst_0, %25 : tensor<i1>, tensor<f32>
    %27 = stablehlo.multiply %23, %26 : tensor<f32>
    return %7, %27 : tensor<f32>, tensor<f32>
  }
}
