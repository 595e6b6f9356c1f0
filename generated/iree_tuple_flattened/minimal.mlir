// StableHLO, from jax 0.12.2, jaxlib 0.12.2
module {
  func.func @main(%arg0: tensor<1000000xf32>) -> tensor<1000000xf32> {
    %0 = stablehlo.exponential %arg0 : tensor<1000000xf32>
    return %0 : tensor<1000000xf32>
  }
}
