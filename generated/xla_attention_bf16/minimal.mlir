// StableHLO, from jax 0.12.2, jaxlib 0.12.2
module @jit_op attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<1x1x1x1xbf16>, %arg1: tensor<1x1x1x1xbf16>, %arg2: tensor<1x1x1x1xbf16>) -> (tensor<1x1x1x1xbf16> {jax.result_info = "result"}) {
    %0 = stablehlo.reshape %arg0 : (tensor<1x1x1x1xbf16>) -> tensor<1x1x1x1x1xbf16>
    %1 = stablehlo.dot_general %0, %arg1, batching_dims = [0, 2] x [0, 2], contracting_dims = [4] x [3], precision = [DEFAULT, DEFAULT], algorithm = <lhs_precision_type = bf16, rhs_precision_type = bf16, accumulation_type = f32, lhs_component_count = 1, rhs_component_count = 1, num_primitive_operations = 1, allow_imprecise_accumulation = false> : (tensor<1x1x1x1x1xbf16>, tensor<1x1x1x1xbf16>) -> tensor<1x1x1x1x1xf32>
    %cst = stablehlo.constant dense<1.000000e+00> : tensor<f32>
    %2 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<1x1x1x1x1xf32>
    %3 = stablehlo.multiply %1, %2 : tensor<1x1x1x1x1xf32>
    %4 = stablehlo.reshape %3 : (tensor<1x1x1x1x1xf32>) -> tensor<1x1x1x1xf32>
    %cst_0 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %5 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<1x1x1x1xf32>
    %6 = stablehlo.maximum %5, %4 : tensor<1x1x1x1xf32>
    %7 = stablehlo.transpose %6, dims = [3, 0, 1, 2] : (tensor<1x1x1x1xf32>) -> tensor<1x1x1x1xf32>
    %8 = stablehlo.broadcast_in_dim %7, dims = [0, 1, 2, 3] : (tensor<1x1x1x1xf32>) -> tensor<1x1x1x1x1xf32>
    %9 = stablehlo.transpose %3, dims = [3, 0, 1, 2, 4] : (tensor<1x1x1x1x1xf32>) -> tensor<1x1x1x1x1xf32>
    %10 = stablehlo.subtract %9, %8 : tensor<1x1x1x1x1xf32>
    %11 = stablehlo.exponential %10 : tensor<1x1x1x1x1xf32>
    %12 = stablehlo.reshape %11 : (tensor<1x1x1x1x1xf32>) -> tensor<1x1x1x1xf32>
    %13 = stablehlo.broadcast_in_dim %12, dims = [0, 1, 2, 3] : (tensor<1x1x1x1xf32>) -> tensor<1x1x1x1x1xf32>
    %14 = stablehlo.divide %11, %13 : tensor<1x1x1x1x1xf32>
    %15 = stablehlo.convert %14 : (tensor<1x1x1x1x1xf32>) -> tensor<1x1x1x1x1xbf16>
    %16 = stablehlo.dot_general %arg2, %15, batching_dims = [0, 2] x [1, 2], contracting_dims = [1] x [4], precision = [DEFAULT, DEFAULT] : (tensor<1x1x1x1xbf16>, tensor<1x1x1x1x1xbf16>) -> tensor<1x1x1x1x1xbf16>
    %17 = stablehlo.transpose %16, dims = [3, 0, 4, 1, 2] : (tensor<1x1x1x1x1xbf16>) -> tensor<1x1x1x1x1xbf16>
    %18 = stablehlo.transpose %17, dims = [1, 2, 3, 0, 4] : (tensor<1x1x1x1x1xbf16>) -> tensor<1x1x1x1x1xbf16>
    %19 = stablehlo.reshape %18 : (tensor<1x1x1x1x1xbf16>) -> tensor<1x1x1x1xbf16>
    return %19 : tensor<1x1x1x1xbf16>
  }
}
