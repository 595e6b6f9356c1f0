// TTIR, from jax-tt-plugin 0.1.3 (traced with torch's Core ATen decompositions, as tt-xla is not installed)
#loc2 = loc("-":3:19)
#loc3 = loc("-":3:52)
module @IrToHlo.5 attributes {mhlo.cross_program_prefetches = [], mhlo.input_output_alias = [], mhlo.is_dynamic = false, mhlo.use_auto_spmd_partitioning = false, ttcore.meshes = #ttcore.meshes<[<"mesh" = 1x1>]>} {
  ttcore.device_module {
    builtin.module @IrToHlo.5 attributes {mhlo.cross_program_prefetches = [], mhlo.input_output_alias = [], mhlo.is_dynamic = false, mhlo.use_auto_spmd_partitioning = false, ttcore.meshes = #ttcore.meshes<[<"mesh" = 1x1>]>} {
      func.func @main(%arg0: tensor<320x960x3x3xbf16> {ttcore.argument_type = #ttcore.argument_type<parameter>, ttcore.local_shape = #ttcore<local_shape local_shape = tensor<320x960x3x3xbf16>>, ttcore.shard_status = #ttcore.shard_status<unsharded>, ttir.name = "weight"} loc("-":3:19), %arg1: tensor<2x960x128x128xbf16> {ttcore.argument_type = #ttcore.argument_type<input>, ttcore.local_shape = #ttcore<local_shape local_shape = tensor<2x960x128x128xbf16>>, ttcore.shard_status = #ttcore.shard_status<unsharded>, ttir.name = "x"} loc("-":3:52)) -> (tensor<2x320x128x128xbf16> {ttcore.local_shape = #ttcore<local_shape local_shape = tensor<2x320x128x128xbf16>>, ttcore.shard_status = #ttcore.shard_status<presharded>}) {
        %0 = "ttir.permute"(%arg0) <{permutation = array<i64: 0, 1, 2, 3>}> : (tensor<320x960x3x3xbf16>) -> tensor<320x960x3x3xbf16> loc(#loc4)
        %1 = "ttir.conv2d"(%arg1, %0) <{batch_dim = 0 : i64, channel_dim = 1 : i64, dilation = array<i32: 1, 1>, groups = 1 : i32, height_dim = 2 : i64, padding = array<i32: 1, 1, 1, 1>, stride = array<i32: 1, 1>, width_dim = 3 : i64}> : (tensor<2x960x128x128xbf16>, tensor<320x960x3x3xbf16>) -> tensor<2x320x128x128xbf16> loc(#loc4)
        return %1 : tensor<2x320x128x128xbf16> loc(#loc5)
      } loc(#loc1)
    } loc(#loc)
  } loc(#loc)
} loc(#loc)
#loc = loc("-":2:1)
#loc1 = loc("-":3:3)
#loc4 = loc("-":6:10)
#loc5 = loc(unknown)
