// TTIR, from jax-tt-plugin 0.1.3
#loc2 = loc("-":3:26)
#loc3 = loc("-":3:55)
module @jit_op attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32, ttcore.meshes = #ttcore.meshes<[<"mesh" = 1x1>]>} {
  ttcore.device_module {
    builtin.module @jit_op attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32, ttcore.meshes = #ttcore.meshes<[<"mesh" = 1x1>]>} {
      func.func public @main(%arg0: tensor<128x768xbf16> {ttcore.argument_type = #ttcore.argument_type<input>, ttcore.local_shape = #ttcore<local_shape local_shape = tensor<128x768xbf16>>, ttcore.shard_status = #ttcore.shard_status<unsharded>, ttir.name = "x"} loc("-":3:26), %arg1: tensor<768x768xbf16> {ttcore.argument_type = #ttcore.argument_type<input>, ttcore.local_shape = #ttcore<local_shape local_shape = tensor<768x768xbf16>>, ttcore.shard_status = #ttcore.shard_status<unsharded>, ttir.name = "w"} loc("-":3:55)) -> (tensor<128x768xbf16> {jax.result_info = "result", ttcore.local_shape = #ttcore<local_shape local_shape = tensor<128x768xbf16>>, ttcore.shard_status = #ttcore.shard_status<unsharded>}) {
        %0 = "ttir.dot_general"(%arg0, %arg1) <{batch_dims_lhs = array<i64>, batch_dims_rhs = array<i64>, contract_dims_lhs = array<i64: 1>, contract_dims_rhs = array<i64: 0>}> : (tensor<128x768xbf16>, tensor<768x768xbf16>) -> tensor<128x768xbf16> loc(#loc4)
        return %0 : tensor<128x768xbf16> loc(#loc5)
      } loc(#loc1)
    } loc(#loc)
  } loc(#loc)
} loc(#loc)
#loc = loc("-":2:1)
#loc1 = loc("-":3:3)
#loc4 = loc("-":6:10)
#loc5 = loc(unknown)
