// StableHLO, from torch_xla 2.9.0
module @IrToHlo.3 attributes {mhlo.cross_program_prefetches = [], mhlo.input_output_alias = [], mhlo.is_dynamic = false, mhlo.use_auto_spmd_partitioning = false} {
  func.func @main(%arg0: tensor<1x256x7x7xf32>) -> tensor<1x256x7x7xf32> {
    return %arg0 : tensor<1x256x7x7xf32>
  }
}
