// StableHLO, from jax 0.10.2, jaxlib 0.10.2
module @jit_op attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<300x400xf32>) -> (tensor<300x201xf32> {jax.result_info = "result"}) {
    %0 = call @fft(%arg0) : (tensor<300x400xf32>) -> tensor<300x201xcomplex<f32>>
    %1 = stablehlo.abs %0 : (tensor<300x201xcomplex<f32>>) -> tensor<300x201xf32>
    return %1 : tensor<300x201xf32>
  }
  func.func private @fft(%arg0: tensor<300x400xf32>) -> tensor<300x201xcomplex<f32>> {
    %0 = stablehlo.fft %arg0, type = RFFT, length = [400] : (tensor<300x400xf32>) -> tensor<300x201xcomplex<f32>>
    return %0 : tensor<300x201xcomplex<f32>>
  }
}
