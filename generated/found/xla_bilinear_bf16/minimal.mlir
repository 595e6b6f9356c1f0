// StableHLO, from torch_xla 2.9.0
module @IrToHlo.79 attributes {mhlo.cross_program_prefetches = [], mhlo.input_output_alias = [], mhlo.is_dynamic = false, mhlo.use_auto_spmd_partitioning = false} {
  func.func @main(%arg0: tensor<1x1x1x40xbf16>) -> tensor<1x1x7x9xbf16> {
    %cst = stablehlo.constant dense<3.700000e+01> : tensor<9xbf16>
    %cst_0 = stablehlo.constant dense<1.000000e+00> : tensor<9xbf16>
    %cst_1 = stablehlo.constant dense<4.875000e+00> : tensor<9xbf16>
    %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<9xbf16>
    %cst_3 = stablehlo.constant dense<1.000000e+00> : tensor<9x3xbf16>
    %cst_4 = stablehlo.constant dense<0.000000e+00> : tensor<9x3xbf16>
    %cst_5 = stablehlo.constant dense<1.000000e+00> : tensor<7xbf16>
    %cst_6 = stablehlo.constant dense<0.000000e+00> : tensor<bf16>
    %cst_7 = stablehlo.constant dense<0.000000e+00> : tensor<7x1xbf16>
    %cst_8 = stablehlo.constant dense<1.000000e+00> : tensor<7x1xbf16>
    %cst_9 = stablehlo.constant dense<0.000000e+00> : tensor<7xbf16>
    %0 = stablehlo.iota dim = 0 : tensor<7xbf16>
    %1 = stablehlo.multiply %0, %cst_9 : tensor<7xbf16>
    %2 = stablehlo.subtract %1, %cst_5 : tensor<7xbf16>
    %3 = stablehlo.ceil %2 : tensor<7xbf16>
    %4 = stablehlo.clamp %cst_9, %3, %cst_9 : tensor<7xbf16>
    %5 = stablehlo.subtract %4, %1 : tensor<7xbf16>
    %6 = stablehlo.reshape %5 : (tensor<7xbf16>) -> tensor<7x1xbf16>
    %7 = stablehlo.abs %6 : tensor<7x1xbf16>
    %8 = stablehlo.subtract %cst_8, %7 : tensor<7x1xbf16>
    %9 = stablehlo.maximum %8, %cst_7 : tensor<7x1xbf16>
    %10 = stablehlo.reduce(%9 init: %cst_6) applies stablehlo.add across dimensions = [1] : (tensor<7x1xbf16>, tensor<bf16>) -> tensor<7xbf16>
    %11 = stablehlo.reshape %10 : (tensor<7xbf16>) -> tensor<7x1xbf16>
    %12 = stablehlo.divide %9, %11 : tensor<7x1xbf16>
    %13 = stablehlo.iota dim = 0 : tensor<9xbf16>
    %14 = stablehlo.multiply %13, %cst_1 : tensor<9xbf16>
    %15 = stablehlo.subtract %14, %cst_0 : tensor<9xbf16>
    %16 = stablehlo.ceil %15 : tensor<9xbf16>
    %17 = stablehlo.clamp %cst_2, %16, %cst : tensor<9xbf16>
    %18 = stablehlo.subtract %17, %14 : tensor<9xbf16>
    %19 = stablehlo.broadcast_in_dim %18, dims = [0] : (tensor<9xbf16>) -> tensor<9x3xbf16>
    %20 = stablehlo.iota dim = 0 : tensor<3xbf16>
    %21 = stablehlo.broadcast_in_dim %20, dims = [1] : (tensor<3xbf16>) -> tensor<9x3xbf16>
    %22 = stablehlo.add %19, %21 : tensor<9x3xbf16>
    %23 = stablehlo.abs %22 : tensor<9x3xbf16>
    %24 = stablehlo.subtract %cst_3, %23 : tensor<9x3xbf16>
    %25 = stablehlo.maximum %24, %cst_4 : tensor<9x3xbf16>
    %26 = stablehlo.reduce(%25 init: %cst_6) applies stablehlo.add across dimensions = [1] : (tensor<9x3xbf16>, tensor<bf16>) -> tensor<9xbf16>
    %27 = stablehlo.broadcast_in_dim %26, dims = [0] : (tensor<9xbf16>) -> tensor<9x3xbf16>
    %28 = stablehlo.divide %25, %27 : tensor<9x3xbf16>
    %29 = stablehlo.dot_general %12, %28, contracting_dims = [] x [], precision = [DEFAULT, DEFAULT] : (tensor<7x1xbf16>, tensor<9x3xbf16>) -> tensor<7x1x9x3xbf16>
    %30 = stablehlo.reshape %arg0 : (tensor<1x1x1x40xbf16>) -> tensor<1x40x1x1xbf16>
    %31 = stablehlo.broadcast_in_dim %17, dims = [0] : (tensor<9xbf16>) -> tensor<9x7x1xbf16>
    %32 = stablehlo.broadcast_in_dim %4, dims = [1] : (tensor<7xbf16>) -> tensor<9x7x1xbf16>
    %33 = stablehlo.concatenate %31, %32, dim = 2 : (tensor<9x7x1xbf16>, tensor<9x7x1xbf16>) -> tensor<9x7x2xbf16>
    %34 = stablehlo.convert %33 : (tensor<9x7x2xbf16>) -> tensor<9x7x2xi32>
    %35 = "stablehlo.gather"(%30, %34) <{dimension_numbers = #stablehlo.gather<offset_dims = [0, 1, 2, 3], start_index_map = [1, 2], index_vector_dim = 2>, indices_are_sorted = false, slice_sizes = array<i64: 1, 3, 1, 1>}> : (tensor<1x40x1x1xbf16>, tensor<9x7x2xi32>) -> tensor<1x3x1x1x9x7xbf16>
    %36 = stablehlo.dot_general %29, %35, batching_dims = [2, 0] x [4, 5], contracting_dims = [3, 1] x [1, 2], precision = [DEFAULT, DEFAULT] : (tensor<7x1x9x3xbf16>, tensor<1x3x1x1x9x7xbf16>) -> tensor<9x7x1x1xbf16>
    %37 = stablehlo.reshape %36 : (tensor<9x7x1x1xbf16>) -> tensor<1x9x7x1xbf16>
    %38 = stablehlo.transpose %37, dims = [0, 3, 2, 1] {result_layout = dense<[1, 0, 2, 3]> : tensor<4xindex>, xla_shape = "bf16[1,1,7,9]{1,0,2,3}"} : (tensor<1x9x7x1xbf16>) -> tensor<1x1x7x9xbf16>
    return %38 : tensor<1x1x7x9xbf16>
  }
}
