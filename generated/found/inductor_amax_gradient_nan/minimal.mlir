// StableHLO, from torch_xla 2.9.0
module @IrToHlo.67 attributes {mhlo.cross_program_prefetches = [], mhlo.input_output_alias = [], mhlo.is_dynamic = false, mhlo.use_auto_spmd_partitioning = false} {
  func.func @main(%arg0: tensor<2xf32>, %arg1: tensor<f32>, %arg2: tensor<f32>, %arg3: tensor<i64>) -> (tensor<f32>, tensor<2xf32>) {
    %c = stablehlo.constant dense<0> : tensor<i64>
    %c_0 = stablehlo.constant dense<0> : tensor<1xi64>
    %cst = stablehlo.constant dense<-3.40282347E+38> : tensor<f32>
    %0 = stablehlo.sine %arg0 : tensor<2xf32>
    %1 = stablehlo.reduce(%0 init: %cst) applies stablehlo.maximum across dimensions = [0] : (tensor<2xf32>, tensor<f32>) -> tensor<f32>
    %2 = stablehlo.reshape %arg3 : (tensor<i64>) -> tensor<1xi64>
    %3 = stablehlo.abs %2 : tensor<1xi64>
    %4 = stablehlo.remainder %c_0, %3 : tensor<1xi64>
    %5 = stablehlo.sign %4 : tensor<1xi64>
    %6 = stablehlo.sign %2 : tensor<1xi64>
    %7 = stablehlo.multiply %5, %6 : tensor<1xi64>
    %8 = stablehlo.compare  LT, %7, %c_0 : (tensor<1xi64>, tensor<1xi64>) -> tensor<1xi1>
    %9 = stablehlo.convert %8 : (tensor<1xi1>) -> tensor<1xi64>
    %10 = stablehlo.multiply %2, %9 : tensor<1xi64>
    %11 = stablehlo.add %4, %10 : tensor<1xi64>
    %12 = stablehlo.convert %11 : (tensor<1xi64>) -> tensor<1xf32>
    %13 = stablehlo.reshape %arg2 : (tensor<f32>) -> tensor<1xf32>
    %14 = stablehlo.subtract %12, %13 : tensor<1xf32>
    %15 = stablehlo.reshape %arg1 : (tensor<f32>) -> tensor<1xf32>
    %16 = stablehlo.divide %14, %15 : tensor<1xf32>
    %17 = stablehlo.broadcast_in_dim %1, dims = [] : (tensor<f32>) -> tensor<2xf32>
    %18 = stablehlo.compare  EQ, %17, %0 : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xi1>
    %19 = stablehlo.convert %18 : (tensor<2xi1>) -> tensor<2xi64>
    %20 = stablehlo.reduce(%19 init: %c) applies stablehlo.add across dimensions = [0] : (tensor<2xi64>, tensor<i64>) -> tensor<i64>
    %21 = stablehlo.reshape %20 : (tensor<i64>) -> tensor<1xi64>
    %22 = stablehlo.convert %21 : (tensor<1xi64>) -> tensor<1xf32>
    %23 = stablehlo.divide %16, %22 : tensor<1xf32>
    %24 = stablehlo.reshape %23 : (tensor<1xf32>) -> tensor<f32>
    %25 = stablehlo.broadcast_in_dim %24, dims = [] : (tensor<f32>) -> tensor<2xf32>
    %26 = stablehlo.convert %18 : (tensor<2xi1>) -> tensor<2xf32>
    %27 = stablehlo.multiply %25, %26 : tensor<2xf32>
    %28 = stablehlo.cosine %arg0 : tensor<2xf32>
    %29 = stablehlo.multiply %27, %28 : tensor<2xf32>
    return %1, %29 : tensor<f32>, tensor<2xf32>
  }
}
