// StableHLO, from jax 0.12.2, jaxlib 0.12.2
module @jit_op attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<2x131072xbf16>, %arg1: tensor<131072x2xbf16>) -> (tensor<2x2xbf16> {jax.result_info = "result"}) {
    %0 = stablehlo.dot_general %arg0, %arg1, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<2x131072xbf16>, tensor<131072x2xbf16>) -> tensor<2x2xbf16>
    return %0 : tensor<2x2xbf16>
  }
}
