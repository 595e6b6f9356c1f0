// StableHLO, from torch_xla 2.9.0
module @IrToHlo.1980 attributes {mhlo.cross_program_prefetches = [], mhlo.input_output_alias = [], mhlo.is_dynamic = false, mhlo.use_auto_spmd_partitioning = false} {
  func.func @main(%arg0: tensor<3x3x3xf32>) -> (tensor<3x3x3xf32>, tensor<3x3xf32>, tensor<3x3x3xf32>) {
    %cst = stablehlo.constant dense<9.99999997E-7> : tensor<3x3x3xf32>
    %cst_0 = stablehlo.constant dense<-1.000000e+00> : tensor<3x3xf32>
    %cst_1 = stablehlo.constant dense<1.000000e+00> : tensor<3x3xf32>
    %cst_2 = stablehlo.constant dense<-1.000000e+00> : tensor<3x1x1xf32>
    %cst_3 = stablehlo.constant dense<0.000000e+00> : tensor<3x3xf32>
    %cst_4 = stablehlo.constant dense<0.000000e+00> : tensor<3x3x3xf32>
    %c = stablehlo.constant dense<2> : tensor<3x3x1xi32>
    %cst_5 = stablehlo.constant dense<9.99999997E-7> : tensor<3x1xf32>
    %cst_6 = stablehlo.constant dense<9.99999997E-7> : tensor<3x1x1xf32>
    %c_7 = stablehlo.constant dense<1> : tensor<3x3x1xi32>
    %cst_8 = stablehlo.constant dense<1.000000e+00> : tensor<3x1x3xf32>
    %cst_9 = stablehlo.constant dense<0.000000e+00> : tensor<3x1x3xf32>
    %cst_10 = stablehlo.constant dense<1.000000e+00> : tensor<3x3x1xf32>
    %cst_11 = stablehlo.constant dense<1.000000e+00> : tensor<3x1x1xf32>
    %cst_12 = stablehlo.constant dense<2.000000e+00> : tensor<3x1x1xf32>
    %cst_13 = stablehlo.constant dense<0.000000e+00> : tensor<3x1x1xf32>
    %cst_14 = stablehlo.constant dense<0.000000e+00> : tensor<3x3x1xf32>
    %c_15 = stablehlo.constant dense<3> : tensor<i32>
    %c_16 = stablehlo.constant dense<false> : tensor<i1>
    %c_17 = stablehlo.constant dense<100> : tensor<i32>
    %c_18 = stablehlo.constant dense<2> : tensor<i32>
    %cst_19 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %c_20 = stablehlo.constant dense<1> : tensor<i32>
    %c_21 = stablehlo.constant dense<0> : tensor<i32>
    %0 = stablehlo.iota dim = 0 : tensor<3xui32>
    %1 = stablehlo.broadcast_in_dim %0, dims = [0] : (tensor<3xui32>) -> tensor<3x3xui32>
    %2 = stablehlo.broadcast_in_dim %0, dims = [1] : (tensor<3xui32>) -> tensor<3x3xui32>
    %3 = stablehlo.compare  EQ, %1, %2 : (tensor<3x3xui32>, tensor<3x3xui32>) -> tensor<3x3xi1>
    %4 = stablehlo.convert %3 : (tensor<3x3xi1>) -> tensor<3x3xf32>
    %5 = stablehlo.broadcast_in_dim %4, dims = [1, 2] : (tensor<3x3xf32>) -> tensor<3x3x3xf32>
    %6:4 = stablehlo.while(%iterArg = %c_21, %iterArg_22 = %5, %iterArg_23 = %5, %iterArg_24 = %arg0) : tensor<i32>, tensor<3x3x3xf32>, tensor<3x3x3xf32>, tensor<3x3x3xf32>
    cond {
      %126 = stablehlo.compare  LT, %iterArg, %c_20 : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %126 : tensor<i1>
    } do {
      %126 = stablehlo.add %iterArg, %c_20 : tensor<i32>
      %127 = stablehlo.iota dim = 0 : tensor<3xi32>
      %128 = stablehlo.broadcast_in_dim %127, dims = [1] : (tensor<3xi32>) -> tensor<3x3x1xi32>
      %129 = stablehlo.broadcast_in_dim %iterArg, dims = [] : (tensor<i32>) -> tensor<3x3x1xi32>
      %130 = stablehlo.compare  GT, %128, %129 : (tensor<3x3x1xi32>, tensor<3x3x1xi32>) -> tensor<3x3x1xi1>
      %131 = stablehlo.dynamic_slice %iterArg_24, %c_21, %c_21, %iterArg, sizes = [3, 3, 1] : (tensor<3x3x3xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<3x3x1xf32>
      %132 = stablehlo.select %130, %131, %cst_14 : tensor<3x3x1xi1>, tensor<3x3x1xf32>
      %133 = stablehlo.multiply %132, %132 : tensor<3x3x1xf32>
      %134 = stablehlo.reduce(%133 init: %cst_19) applies stablehlo.add across dimensions = [1] : (tensor<3x3x1xf32>, tensor<f32>) -> tensor<3x1xf32>
      %135 = stablehlo.sqrt %134 : tensor<3x1xf32>
      %136 = stablehlo.reshape %135 : (tensor<3x1xf32>) -> tensor<3x1x1xf32>
      %137 = stablehlo.compare  LT, %136, %cst_6 : (tensor<3x1x1xf32>, tensor<3x1x1xf32>) -> tensor<3x1x1xi1>
      %138 = stablehlo.dynamic_slice %131, %c_21, %iterArg, %c_21, sizes = [3, 1, 1] : (tensor<3x3x1xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<3x1x1xf32>
      %139 = stablehlo.compare  LE, %138, %cst_13 : (tensor<3x1x1xf32>, tensor<3x1x1xf32>) -> tensor<3x1x1xi1>
      %140 = stablehlo.divide %138, %136 : tensor<3x1x1xf32>
      %141 = stablehlo.multiply %140, %140 : tensor<3x1x1xf32>
      %142 = stablehlo.add %141, %cst_11 : tensor<3x1x1xf32>
      %143 = stablehlo.sqrt %142 : tensor<3x1x1xf32>
      %144 = stablehlo.multiply %136, %143 : tensor<3x1x1xf32>
      %145 = stablehlo.subtract %138, %144 : tensor<3x1x1xf32>
      %146 = stablehlo.add %138, %144 : tensor<3x1x1xf32>
      %147 = stablehlo.divide %136, %146 : tensor<3x1x1xf32>
      %148 = stablehlo.multiply %136, %147 : tensor<3x1x1xf32>
      %149 = stablehlo.negate %148 : tensor<3x1x1xf32>
      %150 = stablehlo.select %139, %145, %149 : tensor<3x1x1xi1>, tensor<3x1x1xf32>
      %151 = stablehlo.divide %136, %150 : tensor<3x1x1xf32>
      %152 = stablehlo.multiply %151, %151 : tensor<3x1x1xf32>
      %153 = stablehlo.add %152, %cst_11 : tensor<3x1x1xf32>
      %154 = stablehlo.divide %cst_12, %153 : tensor<3x1x1xf32>
      %155 = stablehlo.select %137, %cst_13, %154 : tensor<3x1x1xi1>, tensor<3x1x1xf32>
      %156 = stablehlo.reshape %155 : (tensor<3x1x1xf32>) -> tensor<3xf32>
      %157 = stablehlo.broadcast_in_dim %156, dims = [0] : (tensor<3xf32>) -> tensor<3x3x3xf32>
      %158 = stablehlo.compare  EQ, %128, %129 : (tensor<3x3x1xi32>, tensor<3x3x1xi32>) -> tensor<3x3x1xi1>
      %159 = stablehlo.compare  LT, %135, %cst_5 : (tensor<3x1xf32>, tensor<3x1xf32>) -> tensor<3x1xi1>
      %160 = stablehlo.broadcast_in_dim %159, dims = [0, 2] : (tensor<3x1xi1>) -> tensor<3x3x1xi1>
      %161 = stablehlo.reshape %150 : (tensor<3x1x1xf32>) -> tensor<3x1xf32>
      %162 = stablehlo.broadcast_in_dim %161, dims = [0, 2] : (tensor<3x1xf32>) -> tensor<3x3x1xf32>
      %163 = stablehlo.divide %132, %162 : tensor<3x3x1xf32>
      %164 = stablehlo.select %160, %132, %163 : tensor<3x3x1xi1>, tensor<3x3x1xf32>
      %165 = stablehlo.select %158, %cst_10, %164 : tensor<3x3x1xi1>, tensor<3x3x1xf32>
      %166 = stablehlo.dot_general %iterArg_22, %165, batching_dims = [0] x [0], contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] {mhlo.frontend_attributes = {grad_x = "false", grad_y = "false"}} : (tensor<3x3x3xf32>, tensor<3x3x1xf32>) -> tensor<3x3x1xf32>
      %167 = stablehlo.dot_general %166, %165, batching_dims = [0] x [0], contracting_dims = [2] x [2], precision = [DEFAULT, DEFAULT] {mhlo.frontend_attributes = {grad_x = "false", grad_y = "false"}} : (tensor<3x3x1xf32>, tensor<3x3x1xf32>) -> tensor<3x3x3xf32>
      %168 = stablehlo.multiply %157, %167 : tensor<3x3x3xf32>
      %169 = stablehlo.subtract %iterArg_22, %168 : tensor<3x3x3xf32>
      %170 = stablehlo.broadcast_in_dim %127, dims = [2] : (tensor<3xi32>) -> tensor<3x1x3xi32>
      %171 = stablehlo.broadcast_in_dim %126, dims = [] : (tensor<i32>) -> tensor<3x1x3xi32>
      %172 = stablehlo.compare  GT, %170, %171 : (tensor<3x1x3xi32>, tensor<3x1x3xi32>) -> tensor<3x1x3xi1>
      %173 = stablehlo.dot_general %165, %iterArg_24, batching_dims = [0] x [0], contracting_dims = [1] x [1], precision = [DEFAULT, DEFAULT] {mhlo.frontend_attributes = {grad_x = "false", grad_y = "false"}} : (tensor<3x3x1xf32>, tensor<3x3x3xf32>) -> tensor<3x1x3xf32>
      %174 = stablehlo.dot_general %165, %173, batching_dims = [0] x [0], contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] {mhlo.frontend_attributes = {grad_x = "false", grad_y = "false"}} : (tensor<3x3x1xf32>, tensor<3x1x3xf32>) -> tensor<3x3x3xf32>
      %175 = stablehlo.multiply %157, %174 : tensor<3x3x3xf32>
      %176 = stablehlo.subtract %iterArg_24, %175 : tensor<3x3x3xf32>
      %177 = stablehlo.dynamic_slice %176, %c_21, %iterArg, %c_21, sizes = [3, 1, 3] : (tensor<3x3x3xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<3x1x3xf32>
      %178 = stablehlo.select %172, %177, %cst_9 : tensor<3x1x3xi1>, tensor<3x1x3xf32>
      %179 = stablehlo.multiply %178, %178 : tensor<3x1x3xf32>
      %180 = stablehlo.reduce(%179 init: %cst_19) applies stablehlo.add across dimensions = [2] : (tensor<3x1x3xf32>, tensor<f32>) -> tensor<3x1xf32>
      %181 = stablehlo.sqrt %180 : tensor<3x1xf32>
      %182 = stablehlo.reshape %181 : (tensor<3x1xf32>) -> tensor<3x1x1xf32>
      %183 = stablehlo.compare  LT, %182, %cst_6 : (tensor<3x1x1xf32>, tensor<3x1x1xf32>) -> tensor<3x1x1xi1>
      %184 = stablehlo.dynamic_slice %177, %c_21, %c_21, %126, sizes = [3, 1, 1] : (tensor<3x1x3xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<3x1x1xf32>
      %185 = stablehlo.compare  LE, %184, %cst_13 : (tensor<3x1x1xf32>, tensor<3x1x1xf32>) -> tensor<3x1x1xi1>
      %186 = stablehlo.divide %184, %182 : tensor<3x1x1xf32>
      %187 = stablehlo.multiply %186, %186 : tensor<3x1x1xf32>
      %188 = stablehlo.add %187, %cst_11 : tensor<3x1x1xf32>
      %189 = stablehlo.sqrt %188 : tensor<3x1x1xf32>
      %190 = stablehlo.multiply %182, %189 : tensor<3x1x1xf32>
      %191 = stablehlo.subtract %184, %190 : tensor<3x1x1xf32>
      %192 = stablehlo.add %184, %190 : tensor<3x1x1xf32>
      %193 = stablehlo.divide %182, %192 : tensor<3x1x1xf32>
      %194 = stablehlo.multiply %182, %193 : tensor<3x1x1xf32>
      %195 = stablehlo.negate %194 : tensor<3x1x1xf32>
      %196 = stablehlo.select %185, %191, %195 : tensor<3x1x1xi1>, tensor<3x1x1xf32>
      %197 = stablehlo.divide %182, %196 : tensor<3x1x1xf32>
      %198 = stablehlo.multiply %197, %197 : tensor<3x1x1xf32>
      %199 = stablehlo.add %198, %cst_11 : tensor<3x1x1xf32>
      %200 = stablehlo.divide %cst_12, %199 : tensor<3x1x1xf32>
      %201 = stablehlo.select %183, %cst_13, %200 : tensor<3x1x1xi1>, tensor<3x1x1xf32>
      %202 = stablehlo.reshape %201 : (tensor<3x1x1xf32>) -> tensor<3xf32>
      %203 = stablehlo.broadcast_in_dim %202, dims = [0] : (tensor<3xf32>) -> tensor<3x3x3xf32>
      %204 = stablehlo.compare  EQ, %170, %171 : (tensor<3x1x3xi32>, tensor<3x1x3xi32>) -> tensor<3x1x3xi1>
      %205 = stablehlo.compare  LT, %181, %cst_5 : (tensor<3x1xf32>, tensor<3x1xf32>) -> tensor<3x1xi1>
      %206 = stablehlo.broadcast_in_dim %205, dims = [0, 1] : (tensor<3x1xi1>) -> tensor<3x1x3xi1>
      %207 = stablehlo.reshape %196 : (tensor<3x1x1xf32>) -> tensor<3x1xf32>
      %208 = stablehlo.broadcast_in_dim %207, dims = [0, 1] : (tensor<3x1xf32>) -> tensor<3x1x3xf32>
      %209 = stablehlo.divide %178, %208 : tensor<3x1x3xf32>
      %210 = stablehlo.select %206, %178, %209 : tensor<3x1x3xi1>, tensor<3x1x3xf32>
      %211 = stablehlo.select %204, %cst_8, %210 : tensor<3x1x3xi1>, tensor<3x1x3xf32>
      %212 = stablehlo.dot_general %iterArg_23, %211, batching_dims = [0] x [0], contracting_dims = [2] x [2], precision = [DEFAULT, DEFAULT] {mhlo.frontend_attributes = {grad_x = "false", grad_y = "false"}} : (tensor<3x3x3xf32>, tensor<3x1x3xf32>) -> tensor<3x3x1xf32>
      %213 = stablehlo.dot_general %212, %211, batching_dims = [0] x [0], contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] {mhlo.frontend_attributes = {grad_x = "false", grad_y = "false"}} : (tensor<3x3x1xf32>, tensor<3x1x3xf32>) -> tensor<3x3x3xf32>
      %214 = stablehlo.multiply %203, %213 : tensor<3x3x3xf32>
      %215 = stablehlo.subtract %iterArg_23, %214 : tensor<3x3x3xf32>
      %216 = stablehlo.dot_general %176, %211, batching_dims = [0] x [0], contracting_dims = [2] x [2], precision = [DEFAULT, DEFAULT] {mhlo.frontend_attributes = {grad_x = "false", grad_y = "false"}} : (tensor<3x3x3xf32>, tensor<3x1x3xf32>) -> tensor<3x3x1xf32>
      %217 = stablehlo.dot_general %216, %211, batching_dims = [0] x [0], contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] {mhlo.frontend_attributes = {grad_x = "false", grad_y = "false"}} : (tensor<3x3x1xf32>, tensor<3x1x3xf32>) -> tensor<3x3x3xf32>
      %218 = stablehlo.multiply %203, %217 : tensor<3x3x3xf32>
      %219 = stablehlo.subtract %176, %218 : tensor<3x3x3xf32>
      stablehlo.return %126, %169, %215, %219 : tensor<i32>, tensor<3x3x3xf32>, tensor<3x3x3xf32>, tensor<3x3x3xf32>
    }
    %7 = stablehlo.iota dim = 0 : tensor<3xi32>
    %8 = stablehlo.broadcast_in_dim %7, dims = [1] : (tensor<3xi32>) -> tensor<3x3x1xi32>
    %9 = stablehlo.compare  GT, %8, %c_7 : (tensor<3x3x1xi32>, tensor<3x3x1xi32>) -> tensor<3x3x1xi1>
    %10 = stablehlo.slice %6#3 [0:3, 0:3, 1:2] : (tensor<3x3x3xf32>) -> tensor<3x3x1xf32>
    %11 = stablehlo.select %9, %10, %cst_14 : tensor<3x3x1xi1>, tensor<3x3x1xf32>
    %12 = stablehlo.multiply %11, %11 : tensor<3x3x1xf32>
    %13 = stablehlo.reduce(%12 init: %cst_19) applies stablehlo.add across dimensions = [1] : (tensor<3x3x1xf32>, tensor<f32>) -> tensor<3x1xf32>
    %14 = stablehlo.sqrt %13 : tensor<3x1xf32>
    %15 = stablehlo.reshape %14 : (tensor<3x1xf32>) -> tensor<3x1x1xf32>
    %16 = stablehlo.compare  LT, %15, %cst_6 : (tensor<3x1x1xf32>, tensor<3x1x1xf32>) -> tensor<3x1x1xi1>
    %17 = stablehlo.slice %10 [0:3, 1:2, 0:1] : (tensor<3x3x1xf32>) -> tensor<3x1x1xf32>
    %18 = stablehlo.compare  LE, %17, %cst_13 : (tensor<3x1x1xf32>, tensor<3x1x1xf32>) -> tensor<3x1x1xi1>
    %19 = stablehlo.divide %17, %15 : tensor<3x1x1xf32>
    %20 = stablehlo.multiply %19, %19 : tensor<3x1x1xf32>
    %21 = stablehlo.add %20, %cst_11 : tensor<3x1x1xf32>
    %22 = stablehlo.sqrt %21 : tensor<3x1x1xf32>
    %23 = stablehlo.multiply %15, %22 : tensor<3x1x1xf32>
    %24 = stablehlo.subtract %17, %23 : tensor<3x1x1xf32>
    %25 = stablehlo.add %17, %23 : tensor<3x1x1xf32>
    %26 = stablehlo.divide %15, %25 : tensor<3x1x1xf32>
    %27 = stablehlo.multiply %15, %26 : tensor<3x1x1xf32>
    %28 = stablehlo.negate %27 : tensor<3x1x1xf32>
    %29 = stablehlo.select %18, %24, %28 : tensor<3x1x1xi1>, tensor<3x1x1xf32>
    %30 = stablehlo.divide %15, %29 : tensor<3x1x1xf32>
    %31 = stablehlo.multiply %30, %30 : tensor<3x1x1xf32>
    %32 = stablehlo.add %31, %cst_11 : tensor<3x1x1xf32>
    %33 = stablehlo.divide %cst_12, %32 : tensor<3x1x1xf32>
    %34 = stablehlo.select %16, %cst_13, %33 : tensor<3x1x1xi1>, tensor<3x1x1xf32>
    %35 = stablehlo.reshape %34 : (tensor<3x1x1xf32>) -> tensor<3xf32>
    %36 = stablehlo.broadcast_in_dim %35, dims = [0] : (tensor<3xf32>) -> tensor<3x3x3xf32>
    %37 = stablehlo.compare  EQ, %8, %c_7 : (tensor<3x3x1xi32>, tensor<3x3x1xi32>) -> tensor<3x3x1xi1>
    %38 = stablehlo.compare  LT, %14, %cst_5 : (tensor<3x1xf32>, tensor<3x1xf32>) -> tensor<3x1xi1>
    %39 = stablehlo.broadcast_in_dim %38, dims = [0, 2] : (tensor<3x1xi1>) -> tensor<3x3x1xi1>
    %40 = stablehlo.reshape %29 : (tensor<3x1x1xf32>) -> tensor<3x1xf32>
    %41 = stablehlo.broadcast_in_dim %40, dims = [0, 2] : (tensor<3x1xf32>) -> tensor<3x3x1xf32>
    %42 = stablehlo.divide %11, %41 : tensor<3x3x1xf32>
    %43 = stablehlo.select %39, %11, %42 : tensor<3x3x1xi1>, tensor<3x3x1xf32>
    %44 = stablehlo.select %37, %cst_10, %43 : tensor<3x3x1xi1>, tensor<3x3x1xf32>
    %45 = stablehlo.dot_general %6#1, %44, batching_dims = [0] x [0], contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] {mhlo.frontend_attributes = {grad_x = "false", grad_y = "false"}} : (tensor<3x3x3xf32>, tensor<3x3x1xf32>) -> tensor<3x3x1xf32>
    %46 = stablehlo.dot_general %45, %44, batching_dims = [0] x [0], contracting_dims = [2] x [2], precision = [DEFAULT, DEFAULT] {mhlo.frontend_attributes = {grad_x = "false", grad_y = "false"}} : (tensor<3x3x1xf32>, tensor<3x3x1xf32>) -> tensor<3x3x3xf32>
    %47 = stablehlo.multiply %36, %46 : tensor<3x3x3xf32>
    %48 = stablehlo.subtract %6#1, %47 : tensor<3x3x3xf32>
    %49 = stablehlo.compare  GT, %8, %c : (tensor<3x3x1xi32>, tensor<3x3x1xi32>) -> tensor<3x3x1xi1>
    %50 = stablehlo.dot_general %44, %6#3, batching_dims = [0] x [0], contracting_dims = [1] x [1], precision = [DEFAULT, DEFAULT] {mhlo.frontend_attributes = {grad_x = "false", grad_y = "false"}} : (tensor<3x3x1xf32>, tensor<3x3x3xf32>) -> tensor<3x1x3xf32>
    %51 = stablehlo.dot_general %44, %50, batching_dims = [0] x [0], contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] {mhlo.frontend_attributes = {grad_x = "false", grad_y = "false"}} : (tensor<3x3x1xf32>, tensor<3x1x3xf32>) -> tensor<3x3x3xf32>
    %52 = stablehlo.multiply %36, %51 : tensor<3x3x3xf32>
    %53 = stablehlo.subtract %6#3, %52 : tensor<3x3x3xf32>
    %54 = stablehlo.slice %53 [0:3, 0:3, 2:3] : (tensor<3x3x3xf32>) -> tensor<3x3x1xf32>
    %55 = stablehlo.select %49, %54, %cst_14 : tensor<3x3x1xi1>, tensor<3x3x1xf32>
    %56 = stablehlo.multiply %55, %55 : tensor<3x3x1xf32>
    %57 = stablehlo.reduce(%56 init: %cst_19) applies stablehlo.add across dimensions = [1] : (tensor<3x3x1xf32>, tensor<f32>) -> tensor<3x1xf32>
    %58 = stablehlo.sqrt %57 : tensor<3x1xf32>
    %59 = stablehlo.reshape %58 : (tensor<3x1xf32>) -> tensor<3x1x1xf32>
    %60 = stablehlo.compare  LT, %59, %cst_6 : (tensor<3x1x1xf32>, tensor<3x1x1xf32>) -> tensor<3x1x1xi1>
    %61 = stablehlo.slice %54 [0:3, 2:3, 0:1] : (tensor<3x3x1xf32>) -> tensor<3x1x1xf32>
    %62 = stablehlo.compare  LE, %61, %cst_13 : (tensor<3x1x1xf32>, tensor<3x1x1xf32>) -> tensor<3x1x1xi1>
    %63 = stablehlo.divide %61, %59 : tensor<3x1x1xf32>
    %64 = stablehlo.multiply %63, %63 : tensor<3x1x1xf32>
    %65 = stablehlo.add %64, %cst_11 : tensor<3x1x1xf32>
    %66 = stablehlo.sqrt %65 : tensor<3x1x1xf32>
    %67 = stablehlo.multiply %59, %66 : tensor<3x1x1xf32>
    %68 = stablehlo.subtract %61, %67 : tensor<3x1x1xf32>
    %69 = stablehlo.add %61, %67 : tensor<3x1x1xf32>
    %70 = stablehlo.divide %59, %69 : tensor<3x1x1xf32>
    %71 = stablehlo.multiply %59, %70 : tensor<3x1x1xf32>
    %72 = stablehlo.negate %71 : tensor<3x1x1xf32>
    %73 = stablehlo.select %62, %68, %72 : tensor<3x1x1xi1>, tensor<3x1x1xf32>
    %74 = stablehlo.divide %59, %73 : tensor<3x1x1xf32>
    %75 = stablehlo.multiply %74, %74 : tensor<3x1x1xf32>
    %76 = stablehlo.add %75, %cst_11 : tensor<3x1x1xf32>
    %77 = stablehlo.divide %cst_12, %76 : tensor<3x1x1xf32>
    %78 = stablehlo.select %60, %cst_13, %77 : tensor<3x1x1xi1>, tensor<3x1x1xf32>
    %79 = stablehlo.reshape %78 : (tensor<3x1x1xf32>) -> tensor<3xf32>
    %80 = stablehlo.broadcast_in_dim %79, dims = [0] : (tensor<3xf32>) -> tensor<3x3x3xf32>
    %81 = stablehlo.compare  EQ, %8, %c : (tensor<3x3x1xi32>, tensor<3x3x1xi32>) -> tensor<3x3x1xi1>
    %82 = stablehlo.compare  LT, %58, %cst_5 : (tensor<3x1xf32>, tensor<3x1xf32>) -> tensor<3x1xi1>
    %83 = stablehlo.broadcast_in_dim %82, dims = [0, 2] : (tensor<3x1xi1>) -> tensor<3x3x1xi1>
    %84 = stablehlo.reshape %73 : (tensor<3x1x1xf32>) -> tensor<3x1xf32>
    %85 = stablehlo.broadcast_in_dim %84, dims = [0, 2] : (tensor<3x1xf32>) -> tensor<3x3x1xf32>
    %86 = stablehlo.divide %55, %85 : tensor<3x3x1xf32>
    %87 = stablehlo.select %83, %55, %86 : tensor<3x3x1xi1>, tensor<3x3x1xf32>
    %88 = stablehlo.select %81, %cst_10, %87 : tensor<3x3x1xi1>, tensor<3x3x1xf32>
    %89 = stablehlo.dot_general %48, %88, batching_dims = [0] x [0], contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] {mhlo.frontend_attributes = {grad_x = "false", grad_y = "false"}} : (tensor<3x3x3xf32>, tensor<3x3x1xf32>) -> tensor<3x3x1xf32>
    %90 = stablehlo.dot_general %89, %88, batching_dims = [0] x [0], contracting_dims = [2] x [2], precision = [DEFAULT, DEFAULT] {mhlo.frontend_attributes = {grad_x = "false", grad_y = "false"}} : (tensor<3x3x1xf32>, tensor<3x3x1xf32>) -> tensor<3x3x3xf32>
    %91 = stablehlo.multiply %80, %90 : tensor<3x3x3xf32>
    %92 = stablehlo.subtract %48, %91 : tensor<3x3x3xf32>
    %93 = stablehlo.dot_general %88, %53, batching_dims = [0] x [0], contracting_dims = [1] x [1], precision = [DEFAULT, DEFAULT] {mhlo.frontend_attributes = {grad_x = "false", grad_y = "false"}} : (tensor<3x3x1xf32>, tensor<3x3x3xf32>) -> tensor<3x1x3xf32>
    %94 = stablehlo.dot_general %88, %93, batching_dims = [0] x [0], contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT] {mhlo.frontend_attributes = {grad_x = "false", grad_y = "false"}} : (tensor<3x3x1xf32>, tensor<3x1x3xf32>) -> tensor<3x3x3xf32>
    %95 = stablehlo.multiply %80, %94 : tensor<3x3x3xf32>
    %96 = stablehlo.subtract %53, %95 : tensor<3x3x3xf32>
    %97:4 = stablehlo.while(%iterArg = %c_21, %iterArg_22 = %92, %iterArg_23 = %6#2, %iterArg_24 = %96) : tensor<i32>, tensor<3x3x3xf32>, tensor<3x3x3xf32>, tensor<3x3x3xf32>
    cond {
      %126 = stablehlo.compare  GT, %c_17, %iterArg : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %127 = stablehlo.broadcast_in_dim %7, dims = [0] : (tensor<3xi32>) -> tensor<3x3xi32>
      %128 = stablehlo.broadcast_in_dim %7, dims = [1] : (tensor<3xi32>) -> tensor<3x3xi32>
      %129 = stablehlo.compare  EQ, %127, %128 : (tensor<3x3xi32>, tensor<3x3xi32>) -> tensor<3x3xi1>
      %130 = stablehlo.broadcast_in_dim %129, dims = [1, 2] : (tensor<3x3xi1>) -> tensor<3x3x3xi1>
      %131 = stablehlo.select %130, %iterArg_24, %cst_4 : tensor<3x3x3xi1>, tensor<3x3x3xf32>
      %132 = stablehlo.reduce(%131 init: %cst_19) applies stablehlo.add across dimensions = [1] : (tensor<3x3x3xf32>, tensor<f32>) -> tensor<3x3xf32>
      %133 = stablehlo.compare  LT, %132, %cst_3 : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xi1>
      %134 = stablehlo.negate %132 : tensor<3x3xf32>
      %135 = stablehlo.select %133, %134, %132 : tensor<3x3xi1>, tensor<3x3xf32>
      %136 = stablehlo.broadcast_in_dim %135, dims = [0, 1] : (tensor<3x3xf32>) -> tensor<3x3x3xf32>
      %137 = stablehlo.broadcast_in_dim %135, dims = [0, 2] : (tensor<3x3xf32>) -> tensor<3x3x3xf32>
      %138 = stablehlo.multiply %136, %137 : tensor<3x3x3xf32>
      %139 = stablehlo.multiply %138, %cst : tensor<3x3x3xf32>
      %140 = stablehlo.multiply %139, %cst : tensor<3x3x3xf32>
      %141 = stablehlo.select %130, %cst_4, %iterArg_24 : tensor<3x3x3xi1>, tensor<3x3x3xf32>
      %142 = stablehlo.multiply %141, %141 : tensor<3x3x3xf32>
      %143 = stablehlo.compare  LT, %140, %142 : (tensor<3x3x3xf32>, tensor<3x3x3xf32>) -> tensor<3x3x3xi1>
      %144 = stablehlo.reduce(%143 init: %c_16) applies stablehlo.or across dimensions = [0, 1, 2] : (tensor<3x3x3xi1>, tensor<i1>) -> tensor<i1>
      %145 = stablehlo.and %126, %144 : tensor<i1>
      stablehlo.return %145 : tensor<i1>
    } do {
      %126:4 = stablehlo.while(%iterArg_25 = %c_21, %iterArg_26 = %iterArg_22, %iterArg_27 = %iterArg_23, %iterArg_28 = %iterArg_24) : tensor<i32>, tensor<3x3x3xf32>, tensor<3x3x3xf32>, tensor<3x3x3xf32>
      cond {
        %128 = stablehlo.compare  LT, %iterArg_25, %c_18 : (tensor<i32>, tensor<i32>) -> tensor<i1>
        stablehlo.return %128 : tensor<i1>
      } do {
        %128 = stablehlo.add %iterArg_25, %c_20 : tensor<i32>
        %129:4 = stablehlo.while(%iterArg_29 = %128, %iterArg_30 = %iterArg_26, %iterArg_31 = %iterArg_27, %iterArg_32 = %iterArg_28) : tensor<i32>, tensor<3x3x3xf32>, tensor<3x3x3xf32>, tensor<3x3x3xf32>
        cond {
          %130 = stablehlo.compare  LT, %iterArg_29, %c_15 : (tensor<i32>, tensor<i32>) -> tensor<i1>
          stablehlo.return %130 : tensor<i1>
        } do {
          %130 = stablehlo.add %iterArg_29, %c_20 : tensor<i32>
          %131 = stablehlo.dynamic_slice %iterArg_32, %c_21, %iterArg_29, %iterArg_25, sizes = [3, 1, 1] : (tensor<3x3x3xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<3x1x1xf32>
          %132 = stablehlo.dynamic_slice %iterArg_32, %c_21, %iterArg_25, %iterArg_29, sizes = [3, 1, 1] : (tensor<3x3x3xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<3x1x1xf32>
          %133 = stablehlo.subtract %131, %132 : tensor<3x1x1xf32>
          %134 = stablehlo.abs %133 : tensor<3x1x1xf32>
          %135 = stablehlo.compare  LT, %134, %cst_6 : (tensor<3x1x1xf32>, tensor<3x1x1xf32>) -> tensor<3x1x1xi1>
          %136 = stablehlo.dynamic_slice %iterArg_32, %c_21, %iterArg_25, %iterArg_25, sizes = [3, 1, 1] : (tensor<3x3x3xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<3x1x1xf32>
          %137 = stablehlo.dynamic_slice %iterArg_32, %c_21, %iterArg_29, %iterArg_29, sizes = [3, 1, 1] : (tensor<3x3x3xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<3x1x1xf32>
          %138 = stablehlo.add %136, %137 : tensor<3x1x1xf32>
          %139 = stablehlo.divide %138, %133 : tensor<3x1x1xf32>
          %140 = stablehlo.multiply %139, %139 : tensor<3x1x1xf32>
          %141 = stablehlo.add %140, %cst_11 : tensor<3x1x1xf32>
          %142 = stablehlo.rsqrt %141 : tensor<3x1x1xf32>
          %143 = stablehlo.multiply %139, %142 : tensor<3x1x1xf32>
          %144 = stablehlo.select %135, %cst_11, %143 : tensor<3x1x1xi1>, tensor<3x1x1xf32>
          %145 = stablehlo.multiply %144, %132 : tensor<3x1x1xf32>
          %146 = stablehlo.negate %142 : tensor<3x1x1xf32>
          %147 = stablehlo.select %135, %cst_13, %146 : tensor<3x1x1xi1>, tensor<3x1x1xf32>
          %148 = stablehlo.multiply %147, %137 : tensor<3x1x1xf32>
          %149 = stablehlo.subtract %145, %148 : tensor<3x1x1xf32>
          %150 = stablehlo.abs %149 : tensor<3x1x1xf32>
          %151 = stablehlo.compare  GE, %150, %cst_6 : (tensor<3x1x1xf32>, tensor<3x1x1xf32>) -> tensor<3x1x1xi1>
          %152 = stablehlo.multiply %147, %132 : tensor<3x1x1xf32>
          %153 = stablehlo.multiply %144, %137 : tensor<3x1x1xf32>
          %154 = stablehlo.add %152, %153 : tensor<3x1x1xf32>
          %155 = stablehlo.multiply %144, %136 : tensor<3x1x1xf32>
          %156 = stablehlo.multiply %147, %131 : tensor<3x1x1xf32>
          %157 = stablehlo.subtract %155, %156 : tensor<3x1x1xf32>
          %158 = stablehlo.subtract %154, %157 : tensor<3x1x1xf32>
          %159 = stablehlo.multiply %149, %cst_12 : tensor<3x1x1xf32>
          %160 = stablehlo.divide %158, %159 : tensor<3x1x1xf32>
          %161 = stablehlo.compare  GE, %160, %cst_13 : (tensor<3x1x1xf32>, tensor<3x1x1xf32>) -> tensor<3x1x1xi1>
          %162 = stablehlo.multiply %160, %160 : tensor<3x1x1xf32>
          %163 = stablehlo.add %162, %cst_11 : tensor<3x1x1xf32>
          %164 = stablehlo.sqrt %163 : tensor<3x1x1xf32>
          %165 = stablehlo.add %160, %164 : tensor<3x1x1xf32>
          %166 = stablehlo.divide %cst_11, %165 : tensor<3x1x1xf32>
          %167 = stablehlo.negate %160 : tensor<3x1x1xf32>
          %168 = stablehlo.add %167, %164 : tensor<3x1x1xf32>
          %169 = stablehlo.divide %cst_2, %168 : tensor<3x1x1xf32>
          %170 = stablehlo.select %161, %166, %169 : tensor<3x1x1xi1>, tensor<3x1x1xf32>
          %171 = stablehlo.multiply %170, %170 : tensor<3x1x1xf32>
          %172 = stablehlo.add %171, %cst_11 : tensor<3x1x1xf32>
          %173 = stablehlo.rsqrt %172 : tensor<3x1x1xf32>
          %174 = stablehlo.select %151, %173, %cst_11 : tensor<3x1x1xi1>, tensor<3x1x1xf32>
          %175 = stablehlo.multiply %174, %174 : tensor<3x1x1xf32>
          %176 = stablehlo.multiply %170, %173 : tensor<3x1x1xf32>
          %177 = stablehlo.select %151, %176, %cst_13 : tensor<3x1x1xi1>, tensor<3x1x1xf32>
          %178 = stablehlo.multiply %177, %177 : tensor<3x1x1xf32>
          %179 = stablehlo.add %175, %178 : tensor<3x1x1xf32>
          %180 = stablehlo.rsqrt %179 : tensor<3x1x1xf32>
          %181 = stablehlo.multiply %174, %180 : tensor<3x1x1xf32>
          %182 = stablehlo.multiply %144, %181 : tensor<3x1x1xf32>
          %183 = stablehlo.multiply %177, %180 : tensor<3x1x1xf32>
          %184 = stablehlo.multiply %147, %183 : tensor<3x1x1xf32>
          %185 = stablehlo.subtract %182, %184 : tensor<3x1x1xf32>
          %186 = stablehlo.reshape %185 : (tensor<3x1x1xf32>) -> tensor<3x1xf32>
          %187 = stablehlo.broadcast_in_dim %186, dims = [0, 2] : (tensor<3x1xf32>) -> tensor<3x3x1xf32>
          %188 = stablehlo.dynamic_slice %iterArg_30, %c_21, %c_21, %iterArg_25, sizes = [3, 3, 1] : (tensor<3x3x3xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<3x3x1xf32>
          %189 = stablehlo.multiply %187, %188 : tensor<3x3x1xf32>
          %190 = stablehlo.multiply %147, %181 : tensor<3x1x1xf32>
          %191 = stablehlo.multiply %144, %183 : tensor<3x1x1xf32>
          %192 = stablehlo.add %190, %191 : tensor<3x1x1xf32>
          %193 = stablehlo.reshape %192 : (tensor<3x1x1xf32>) -> tensor<3x1xf32>
          %194 = stablehlo.broadcast_in_dim %193, dims = [0, 2] : (tensor<3x1xf32>) -> tensor<3x3x1xf32>
          %195 = stablehlo.dynamic_slice %iterArg_30, %c_21, %c_21, %iterArg_29, sizes = [3, 3, 1] : (tensor<3x3x3xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<3x3x1xf32>
          %196 = stablehlo.multiply %194, %195 : tensor<3x3x1xf32>
          %197 = stablehlo.subtract %189, %196 : tensor<3x3x1xf32>
          %198 = stablehlo.multiply %197, %197 : tensor<3x3x1xf32>
          %199 = stablehlo.reduce(%198 init: %cst_19) applies stablehlo.add across dimensions = [1] : (tensor<3x3x1xf32>, tensor<f32>) -> tensor<3x1xf32>
          %200 = stablehlo.rsqrt %199 : tensor<3x1xf32>
          %201 = stablehlo.broadcast_in_dim %200, dims = [0, 2] : (tensor<3x1xf32>) -> tensor<3x3x1xf32>
          %202 = stablehlo.multiply %197, %201 : tensor<3x3x1xf32>
          %203 = stablehlo.dynamic_update_slice %iterArg_30, %202, %c_21, %c_21, %iterArg_25 : (tensor<3x3x3xf32>, tensor<3x3x1xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<3x3x3xf32>
          %204 = stablehlo.multiply %194, %188 : tensor<3x3x1xf32>
          %205 = stablehlo.multiply %187, %195 : tensor<3x3x1xf32>
          %206 = stablehlo.add %204, %205 : tensor<3x3x1xf32>
          %207 = stablehlo.multiply %206, %206 : tensor<3x3x1xf32>
          %208 = stablehlo.reduce(%207 init: %cst_19) applies stablehlo.add across dimensions = [1] : (tensor<3x3x1xf32>, tensor<f32>) -> tensor<3x1xf32>
          %209 = stablehlo.rsqrt %208 : tensor<3x1xf32>
          %210 = stablehlo.broadcast_in_dim %209, dims = [0, 2] : (tensor<3x1xf32>) -> tensor<3x3x1xf32>
          %211 = stablehlo.multiply %206, %210 : tensor<3x3x1xf32>
          %212 = stablehlo.dynamic_update_slice %203, %211, %c_21, %c_21, %iterArg_29 : (tensor<3x3x3xf32>, tensor<3x3x1xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<3x3x3xf32>
          %213 = stablehlo.reshape %181 : (tensor<3x1x1xf32>) -> tensor<3x1xf32>
          %214 = stablehlo.broadcast_in_dim %213, dims = [0, 2] : (tensor<3x1xf32>) -> tensor<3x3x1xf32>
          %215 = stablehlo.dynamic_slice %iterArg_31, %c_21, %c_21, %iterArg_25, sizes = [3, 3, 1] : (tensor<3x3x3xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<3x3x1xf32>
          %216 = stablehlo.multiply %214, %215 : tensor<3x3x1xf32>
          %217 = stablehlo.reshape %183 : (tensor<3x1x1xf32>) -> tensor<3x1xf32>
          %218 = stablehlo.broadcast_in_dim %217, dims = [0, 2] : (tensor<3x1xf32>) -> tensor<3x3x1xf32>
          %219 = stablehlo.dynamic_slice %iterArg_31, %c_21, %c_21, %iterArg_29, sizes = [3, 3, 1] : (tensor<3x3x3xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<3x3x1xf32>
          %220 = stablehlo.multiply %218, %219 : tensor<3x3x1xf32>
          %221 = stablehlo.subtract %216, %220 : tensor<3x3x1xf32>
          %222 = stablehlo.multiply %221, %221 : tensor<3x3x1xf32>
          %223 = stablehlo.reduce(%222 init: %cst_19) applies stablehlo.add across dimensions = [1] : (tensor<3x3x1xf32>, tensor<f32>) -> tensor<3x1xf32>
          %224 = stablehlo.rsqrt %223 : tensor<3x1xf32>
          %225 = stablehlo.broadcast_in_dim %224, dims = [0, 2] : (tensor<3x1xf32>) -> tensor<3x3x1xf32>
          %226 = stablehlo.multiply %221, %225 : tensor<3x3x1xf32>
          %227 = stablehlo.dynamic_update_slice %iterArg_31, %226, %c_21, %c_21, %iterArg_25 : (tensor<3x3x3xf32>, tensor<3x3x1xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<3x3x3xf32>
          %228 = stablehlo.multiply %218, %215 : tensor<3x3x1xf32>
          %229 = stablehlo.multiply %214, %219 : tensor<3x3x1xf32>
          %230 = stablehlo.add %228, %229 : tensor<3x3x1xf32>
          %231 = stablehlo.multiply %230, %230 : tensor<3x3x1xf32>
          %232 = stablehlo.reduce(%231 init: %cst_19) applies stablehlo.add across dimensions = [1] : (tensor<3x3x1xf32>, tensor<f32>) -> tensor<3x1xf32>
          %233 = stablehlo.rsqrt %232 : tensor<3x1xf32>
          %234 = stablehlo.broadcast_in_dim %233, dims = [0, 2] : (tensor<3x1xf32>) -> tensor<3x3x1xf32>
          %235 = stablehlo.multiply %230, %234 : tensor<3x3x1xf32>
          %236 = stablehlo.dynamic_update_slice %227, %235, %c_21, %c_21, %iterArg_29 : (tensor<3x3x3xf32>, tensor<3x3x1xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<3x3x3xf32>
          %237 = stablehlo.broadcast_in_dim %186, dims = [0, 1] : (tensor<3x1xf32>) -> tensor<3x1x3xf32>
          %238 = stablehlo.dynamic_slice %iterArg_32, %c_21, %iterArg_25, %c_21, sizes = [3, 1, 3] : (tensor<3x3x3xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<3x1x3xf32>
          %239 = stablehlo.multiply %237, %238 : tensor<3x1x3xf32>
          %240 = stablehlo.broadcast_in_dim %193, dims = [0, 1] : (tensor<3x1xf32>) -> tensor<3x1x3xf32>
          %241 = stablehlo.dynamic_slice %iterArg_32, %c_21, %iterArg_29, %c_21, sizes = [3, 1, 3] : (tensor<3x3x3xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<3x1x3xf32>
          %242 = stablehlo.multiply %240, %241 : tensor<3x1x3xf32>
          %243 = stablehlo.subtract %239, %242 : tensor<3x1x3xf32>
          %244 = stablehlo.dynamic_update_slice %iterArg_32, %243, %c_21, %iterArg_25, %c_21 : (tensor<3x3x3xf32>, tensor<3x1x3xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<3x3x3xf32>
          %245 = stablehlo.multiply %240, %238 : tensor<3x1x3xf32>
          %246 = stablehlo.multiply %237, %241 : tensor<3x1x3xf32>
          %247 = stablehlo.add %245, %246 : tensor<3x1x3xf32>
          %248 = stablehlo.dynamic_update_slice %244, %247, %c_21, %iterArg_29, %c_21 : (tensor<3x3x3xf32>, tensor<3x1x3xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<3x3x3xf32>
          %249 = stablehlo.dynamic_slice %248, %c_21, %c_21, %iterArg_25, sizes = [3, 3, 1] : (tensor<3x3x3xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<3x3x1xf32>
          %250 = stablehlo.multiply %214, %249 : tensor<3x3x1xf32>
          %251 = stablehlo.dynamic_slice %248, %c_21, %c_21, %iterArg_29, sizes = [3, 3, 1] : (tensor<3x3x3xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<3x3x1xf32>
          %252 = stablehlo.multiply %218, %251 : tensor<3x3x1xf32>
          %253 = stablehlo.subtract %250, %252 : tensor<3x3x1xf32>
          %254 = stablehlo.dynamic_update_slice %248, %253, %c_21, %c_21, %iterArg_25 : (tensor<3x3x3xf32>, tensor<3x3x1xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<3x3x3xf32>
          %255 = stablehlo.multiply %218, %249 : tensor<3x3x1xf32>
          %256 = stablehlo.multiply %214, %251 : tensor<3x3x1xf32>
          %257 = stablehlo.add %255, %256 : tensor<3x3x1xf32>
          %258 = stablehlo.dynamic_update_slice %254, %257, %c_21, %c_21, %iterArg_29 : (tensor<3x3x3xf32>, tensor<3x3x1xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<3x3x3xf32>
          %259 = stablehlo.dynamic_update_slice %258, %cst_13, %c_21, %iterArg_25, %iterArg_29 : (tensor<3x3x3xf32>, tensor<3x1x1xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<3x3x3xf32>
          %260 = stablehlo.dynamic_update_slice %259, %cst_13, %c_21, %iterArg_29, %iterArg_25 : (tensor<3x3x3xf32>, tensor<3x1x1xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<3x3x3xf32>
          stablehlo.return %130, %212, %236, %260 : tensor<i32>, tensor<3x3x3xf32>, tensor<3x3x3xf32>, tensor<3x3x3xf32>
        }
        stablehlo.return %128, %129#1, %129#2, %129#3 : tensor<i32>, tensor<3x3x3xf32>, tensor<3x3x3xf32>, tensor<3x3x3xf32>
      }
      %127 = stablehlo.add %iterArg, %c_20 : tensor<i32>
      stablehlo.return %127, %126#1, %126#2, %126#3 : tensor<i32>, tensor<3x3x3xf32>, tensor<3x3x3xf32>, tensor<3x3x3xf32>
    }
    %98 = stablehlo.broadcast_in_dim %7, dims = [0] : (tensor<3xi32>) -> tensor<3x3xi32>
    %99 = stablehlo.broadcast_in_dim %7, dims = [1] : (tensor<3xi32>) -> tensor<3x3xi32>
    %100 = stablehlo.compare  EQ, %98, %99 : (tensor<3x3xi32>, tensor<3x3xi32>) -> tensor<3x3xi1>
    %101 = stablehlo.broadcast_in_dim %100, dims = [1, 2] : (tensor<3x3xi1>) -> tensor<3x3x3xi1>
    %102 = stablehlo.select %101, %97#3, %cst_4 : tensor<3x3x3xi1>, tensor<3x3x3xf32>
    %103 = stablehlo.reduce(%102 init: %cst_19) applies stablehlo.add across dimensions = [1] : (tensor<3x3x3xf32>, tensor<f32>) -> tensor<3x3xf32>
    %104 = stablehlo.compare  GE, %103, %cst_3 : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xi1>
    %105 = stablehlo.negate %103 : tensor<3x3xf32>
    %106 = stablehlo.select %104, %103, %105 : tensor<3x3xi1>, tensor<3x3xf32>
    %107 = stablehlo.broadcast_in_dim %106, dims = [0, 2] : (tensor<3x3xf32>) -> tensor<3x3x3xf32>
    %108:2 = "stablehlo.sort"(%107, %97#1) <{dimension = 2 : i64, is_stable = false}> ({
    ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>, %arg3: tensor<f32>, %arg4: tensor<f32>):
      %126 = stablehlo.compare  GT, %arg1, %arg2,  TOTALORDER : (tensor<f32>, tensor<f32>) -> tensor<i1>
      stablehlo.return %126 : tensor<i1>
    }) : (tensor<3x3x3xf32>, tensor<3x3x3xf32>) -> (tensor<3x3x3xf32>, tensor<3x3x3xf32>)
    %109 = stablehlo.multiply %108#1, %108#1 : tensor<3x3x3xf32>
    %110 = stablehlo.reduce(%109 init: %cst_19) applies stablehlo.add across dimensions = [1] : (tensor<3x3x3xf32>, tensor<f32>) -> tensor<3x3xf32>
    %111 = stablehlo.rsqrt %110 : tensor<3x3xf32>
    %112 = stablehlo.broadcast_in_dim %111, dims = [0, 2] : (tensor<3x3xf32>) -> tensor<3x3x3xf32>
    %113 = stablehlo.multiply %108#1, %112 : tensor<3x3x3xf32>
    %114 = stablehlo.select %104, %cst_1, %cst_0 : tensor<3x3xi1>, tensor<3x3xf32>
    %115 = stablehlo.broadcast_in_dim %114, dims = [0, 2] : (tensor<3x3xf32>) -> tensor<3x3x3xf32>
    %116 = stablehlo.multiply %97#2, %115 : tensor<3x3x3xf32>
    %117:2 = "stablehlo.sort"(%107, %116) <{dimension = 2 : i64, is_stable = false}> ({
    ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>, %arg3: tensor<f32>, %arg4: tensor<f32>):
      %126 = stablehlo.compare  GT, %arg1, %arg2,  TOTALORDER : (tensor<f32>, tensor<f32>) -> tensor<i1>
      stablehlo.return %126 : tensor<i1>
    }) : (tensor<3x3x3xf32>, tensor<3x3x3xf32>) -> (tensor<3x3x3xf32>, tensor<3x3x3xf32>)
    %118 = stablehlo.select %101, %117#0, %cst_4 : tensor<3x3x3xi1>, tensor<3x3x3xf32>
    %119 = stablehlo.reduce(%118 init: %cst_19) applies stablehlo.add across dimensions = [1] : (tensor<3x3x3xf32>, tensor<f32>) -> tensor<3x3xf32>
    %120 = stablehlo.multiply %117#1, %117#1 : tensor<3x3x3xf32>
    %121 = stablehlo.reduce(%120 init: %cst_19) applies stablehlo.add across dimensions = [1] : (tensor<3x3x3xf32>, tensor<f32>) -> tensor<3x3xf32>
    %122 = stablehlo.rsqrt %121 : tensor<3x3xf32>
    %123 = stablehlo.broadcast_in_dim %122, dims = [0, 2] : (tensor<3x3xf32>) -> tensor<3x3x3xf32>
    %124 = stablehlo.multiply %117#1, %123 : tensor<3x3x3xf32>
    %125 = stablehlo.transpose %124, dims = [1, 0, 2] {result_layout = dense<[2, 0, 1]> : tensor<3xindex>, xla_shape = "f32[3,3,3]{2,0,1}"} : (tensor<3x3x3xf32>) -> tensor<3x3x3xf32>
    return %113, %119, %125 : tensor<3x3x3xf32>, tensor<3x3xf32>, tensor<3x3x3xf32>
  }
}
