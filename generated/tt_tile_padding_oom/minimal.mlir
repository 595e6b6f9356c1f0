// TTIR, from jax-tt-plugin 0.1.3
#loc2 = loc("-":3:26)
module @jit_op attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32, ttcore.meshes = #ttcore.meshes<[<"mesh" = 1x1>]>} {
  ttcore.device_module {
    builtin.module @jit_op attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32, ttcore.meshes = #ttcore.meshes<[<"mesh" = 1x1>]>} {
      func.func public @main(%arg0: tensor<9000000x1x1xf32> {ttcore.argument_type = #ttcore.argument_type<input>, ttcore.local_shape = #ttcore<local_shape local_shape = tensor<9000000x1x1xf32>>, ttcore.shard_status = #ttcore.shard_status<unsharded>, ttir.name = "x"} loc("-":3:26)) -> (tensor<9000000x1x1xf32> {jax.result_info = "result", ttcore.local_shape = #ttcore<local_shape local_shape = tensor<9000000x1x1xf32>>, ttcore.shard_status = #ttcore.shard_status<unsharded>}) {
        %0 = "ttir.exp"(%arg0) : (tensor<9000000x1x1xf32>) -> tensor<9000000x1x1xf32> loc(#loc3)
        return %0 : tensor<9000000x1x1xf32> loc(#loc4)
      } loc(#loc1)
    } loc(#loc)
  } loc(#loc)
} loc(#loc)
#loc = loc("-":2:1)
#loc1 = loc("-":3:3)
#loc3 = loc("-":5:10)
#loc4 = loc(unknown)
