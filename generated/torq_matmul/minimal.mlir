// StableHLO, from torch_xla 2.9.0
module @IrToHlo.5 attributes {mhlo.cross_program_prefetches = [], mhlo.input_output_alias = [], mhlo.is_dynamic = false, mhlo.use_auto_spmd_partitioning = false} {
  func.func @main(%arg0: tensor<64x16xbf16>, %arg1: tensor<16x64xbf16>) -> tensor<16x16xbf16> {
    %0 = stablehlo.dot_general %arg1, %arg0, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<16x64xbf16>, tensor<64x16xbf16>) -> tensor<16x16xbf16>
    return %0 : tensor<16x16xbf16>
  }
}
