// StableHLO, from jax 0.12.2, jaxlib 0.12.2
module {
  func.func @main(%arg0: tensor<1000000xf32>) -> tuple<tensor<1000000xf32>> {
    %0 = stablehlo.exponential %arg0 : tensor<1000000xf32>
    %1 = stablehlo.tuple %0 {xla_shape = "(f32[1000000]{0})"} : tuple<tensor<1000000xf32>>
    return %1 : tuple<tensor<1000000xf32>>
  }
}
