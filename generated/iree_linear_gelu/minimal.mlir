// StableHLO, from torch_xla 2.9.0
module @IrToHlo.23 attributes {mhlo.cross_program_prefetches = [], mhlo.input_output_alias = [], mhlo.is_dynamic = false, mhlo.use_auto_spmd_partitioning = false} {
  func.func @main(%arg0: tensor<256xf32>, %arg1: tensor<256x64xf32>, %arg2: tensor<8x64xf32>) -> tensor<8x256xf32> {
    %cst = stablehlo.constant dense<1.000000e+00> : tensor<8x256xf32>
    %cst_0 = stablehlo.constant dense<0.707106769> : tensor<8x256xf32>
    %cst_1 = stablehlo.constant dense<5.000000e-01> : tensor<8x256xf32>
    %0 = stablehlo.transpose %arg1, dims = [1, 0] {result_layout = dense<[0, 1]> : tensor<2xindex>, xla_shape = "f32[64,256]{0,1}"} : (tensor<256x64xf32>) -> tensor<64x256xf32>
    %1 = stablehlo.dot_general %arg2, %0, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<8x64xf32>, tensor<64x256xf32>) -> tensor<8x256xf32>
    %2 = stablehlo.broadcast_in_dim %arg0, dims = [1] : (tensor<256xf32>) -> tensor<8x256xf32>
    %3 = stablehlo.add %1, %2 : tensor<8x256xf32>
    %4 = stablehlo.multiply %3, %cst_1 : tensor<8x256xf32>
    %5 = stablehlo.multiply %3, %cst_0 : tensor<8x256xf32>
    %6 = stablehlo.custom_call @mhlo.erf(%5) {mhlo.attributes = {}, mhlo.version = 1 : i64} : (tensor<8x256xf32>) -> tensor<8x256xf32>
    %7 = stablehlo.add %6, %cst : tensor<8x256xf32>
    %8 = stablehlo.multiply %4, %7 : tensor<8x256xf32>
    return %8 : tensor<8x256xf32>
  }
}
