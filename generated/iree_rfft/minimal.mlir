// StableHLO, from jax 0.12.2, jaxlib 0.12.2
module @jit_op attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<300x400xf32>) -> (tensor<300x201xf32> {jax.result_info = "result"}) {
    %0 = call @fft(%arg0) : (tensor<300x400xf32>) -> tensor<300x201xcomplex<f32>>
    %1 = stablehlo.real %0 : (tensor<300x201xcomplex<f32>>) -> tensor<300x201xf32>
    %2 = stablehlo.imag %0 : (tensor<300x201xcomplex<f32>>) -> tensor<300x201xf32>
    %3 = stablehlo.abs %1 : tensor<300x201xf32>
    %4 = stablehlo.abs %2 : tensor<300x201xf32>
    %5 = stablehlo.maximum %3, %4 : tensor<300x201xf32>
    %cst = stablehlo.constant dense<9.22337203E+18> : tensor<f32>
    %6 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<300x201xf32>
    %7 = stablehlo.compare GE, %5, %6, FLOAT : (tensor<300x201xf32>, tensor<300x201xf32>) -> tensor<300x201xi1>
    %cst_0 = stablehlo.constant dense<2.44140625E-4> : tensor<f32>
    %8 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<300x201xf32>
    %9 = stablehlo.compare LE, %5, %8, FLOAT : (tensor<300x201xf32>, tensor<300x201xf32>) -> tensor<300x201xi1>
    %cst_1 = stablehlo.constant dense<2.64697796E-23> : tensor<f32>
    %10 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<300x201xf32>
    %cst_2 = stablehlo.constant dense<3.77789319E+22> : tensor<f32>
    %11 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f32>) -> tensor<300x201xf32>
    %cst_3 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %12 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f32>) -> tensor<300x201xf32>
    %13 = stablehlo.select %9, %10, %12 : tensor<300x201xi1>, tensor<300x201xf32>
    %14 = stablehlo.select %7, %11, %13 : tensor<300x201xi1>, tensor<300x201xf32>
    %15 = stablehlo.select %9, %11, %12 : tensor<300x201xi1>, tensor<300x201xf32>
    %16 = stablehlo.select %7, %10, %15 : tensor<300x201xi1>, tensor<300x201xf32>
    %17 = stablehlo.multiply %1, %16 : tensor<300x201xf32>
    %18 = stablehlo.multiply %2, %16 : tensor<300x201xf32>
    %19 = chlo.square %17 : tensor<300x201xf32> -> tensor<300x201xf32>
    %20 = chlo.square %18 : tensor<300x201xf32> -> tensor<300x201xf32>
    %21 = stablehlo.add %19, %20 : tensor<300x201xf32>
    %22 = stablehlo.sqrt %21 : tensor<300x201xf32>
    %23 = stablehlo.multiply %22, %14 : tensor<300x201xf32>
    %24 = stablehlo.divide %17, %22 : tensor<300x201xf32>
    %25 = stablehlo.divide %18, %22 : tensor<300x201xf32>
    %cst_4 = stablehlo.constant dense<0x7F800000> : tensor<f32>
    %26 = stablehlo.broadcast_in_dim %cst_4, dims = [] : (tensor<f32>) -> tensor<300x201xf32>
    %27 = stablehlo.compare EQ, %3, %26, FLOAT : (tensor<300x201xf32>, tensor<300x201xf32>) -> tensor<300x201xi1>
    %28 = stablehlo.compare EQ, %4, %26, FLOAT : (tensor<300x201xf32>, tensor<300x201xf32>) -> tensor<300x201xi1>
    %29 = stablehlo.or %27, %28 : tensor<300x201xi1>
    %30 = stablehlo.select %29, %26, %23 : tensor<300x201xi1>, tensor<300x201xf32>
    %31 = stablehlo.compare LT, %4, %26, FLOAT : (tensor<300x201xf32>, tensor<300x201xf32>) -> tensor<300x201xi1>
    %32 = stablehlo.and %27, %31 : tensor<300x201xi1>
    %33 = stablehlo.sign %17 : tensor<300x201xf32>
    %34 = stablehlo.select %32, %33, %24 : tensor<300x201xi1>, tensor<300x201xf32>
    %35 = stablehlo.compare LT, %3, %26, FLOAT : (tensor<300x201xf32>, tensor<300x201xf32>) -> tensor<300x201xi1>
    %36 = stablehlo.and %28, %35 : tensor<300x201xi1>
    %37 = stablehlo.sign %18 : tensor<300x201xf32>
    %38 = stablehlo.select %36, %37, %25 : tensor<300x201xi1>, tensor<300x201xf32>
    return %30 : tensor<300x201xf32>
  }
  func.func private @fft(%arg0: tensor<300x400xf32>) -> tensor<300x201xcomplex<f32>> {
    %0 = stablehlo.fft %arg0, type = RFFT, length = [400] : (tensor<300x400xf32>) -> tensor<300x201xcomplex<f32>>
    return %0 : tensor<300x201xcomplex<f32>>
  }
}
