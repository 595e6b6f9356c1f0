// StableHLO, from torch_xla 2.9.0
module @IrToHlo.6 attributes {mhlo.cross_program_prefetches = [], mhlo.input_output_alias = [], mhlo.is_dynamic = false, mhlo.use_auto_spmd_partitioning = false} {
  func.func @main(%arg0: tensor<f32> {mhlo.sharding = "{replicated}"}, %arg1: tensor<8x1x8x16xf32> {mhlo.sharding = "{devices=[2,1,1,1,4]0,1,2,3,4,5,6,7 last_tile_dim_replicate}"}) -> tensor<8x1x8x16xf32> {
    %0 = stablehlo.broadcast_in_dim %arg0, dims = [] : (tensor<f32>) -> tensor<8x1x8x16xf32>
    %1 = stablehlo.multiply %arg1, %0 : tensor<8x1x8x16xf32>
    return %1 : tensor<8x1x8x16xf32>
  }
}
