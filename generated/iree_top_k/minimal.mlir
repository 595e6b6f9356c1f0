// StableHLO, from jax 0.12.2, jaxlib 0.12.2
module @jit_op attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<4x32000xf32>) -> (tensor<4x1xi32> {jax.result_info = "result"}) {
    %values, %indices = chlo.top_k(%arg0, k = 1) : tensor<4x32000xf32> -> (tensor<4x1xf32>, tensor<4x1xi32>)
    return %indices : tensor<4x1xi32>
  }
}
