// StableHLO, from jax 0.12.2, jaxlib 0.12.2
module @jit_op attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<1x3xf32>) -> (tensor<1x3xf32> {jax.result_info = "result"}) {
    %0 = call @fft(%arg0) : (tensor<1x3xf32>) -> tensor<1x3xcomplex<f32>>
    %1 = stablehlo.real %0 : (tensor<1x3xcomplex<f32>>) -> tensor<1x3xf32>
    return %1 : tensor<1x3xf32>
  }
  func.func private @fft(%arg0: tensor<1x3xf32>) -> tensor<1x3xcomplex<f32>> {
    %0 = stablehlo.convert %arg0 : (tensor<1x3xf32>) -> tensor<1x3xcomplex<f32>>
    %1 = stablehlo.fft %0, type = IFFT, length = [3] : (tensor<1x3xcomplex<f32>>) -> tensor<1x3xcomplex<f32>>
    return %1 : tensor<1x3xcomplex<f32>>
  }
}
