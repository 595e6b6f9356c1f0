description: "MHLO that returns a tuple, as ConvertHloToMlirHlo makes it. iree_tuple_flattened is the cure."
framework: mlir
op:
  mlir: |
    "func.func"() ({
    ^bb0(%arg0: tensor<1000000xf32>):
      %0 = "mhlo.exponential"(%arg0) : (tensor<1000000xf32>) -> tensor<1000000xf32>
      %1 = "mhlo.tuple"(%0) {xla_shape = "(f32[1000000]{0})"} : (tensor<1000000xf32>) -> tuple<tensor<1000000xf32>>
      "func.return"(%1) : (tuple<tensor<1000000xf32>>) -> ()
    }) {function_type = (tensor<1000000xf32>) -> tuple<tensor<1000000xf32>>, sym_name = "main"} : () -> ()
target: iree
expect:
  error: "failed to legalize operation 'stablehlo.tuple'"
