import pytest

import opspec
from helpers import cli, compiler, need, shapes, write_spec

NETWORK = """
func.func @net(%x: tensor<4x8x16xf32>, %w: tensor<128x100xf32>) -> tensor<4x100xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<4x8x16xf32>
  %0 = stablehlo.maximum %x, %zero : tensor<4x8x16xf32>
  %1 = stablehlo.reshape %0 : (tensor<4x8x16xf32>) -> tensor<4x128xf32>
  %2 = stablehlo.dot_general %1, %w, contracting_dims = [1] x [0] : (tensor<4x128xf32>, tensor<128x100xf32>) -> tensor<4x100xf32>
  %3 = stablehlo.tanh %2 : tensor<4x100xf32>
  return %3 : tensor<4x100xf32>
}
"""
HLO = """
HloModule m
ENTRY main {
  a = f32[4,8]{1,0} parameter(0)
  ROOT e = f32[4,8]{1,0} exponential(a)
}
"""


def mlir_spec(tmp_path, text, **keys):
    (tmp_path / "m.mlir").write_text(text)
    return write_spec(tmp_path, **{"framework": "mlir", "op": "m.mlir", "inputs": {}} | keys)


@pytest.mark.parametrize("target", ["xla", "iree", "tt"])
def test_hlo_text_runs_on_each_target(tmp_path, target):
    need(target)
    keys = {"compile": {"device": "compile-only"}} if target == "tt" else {}
    assert opspec.run(mlir_spec(tmp_path, HLO, target=target, expect="pass", **keys)).verdict == "passed"


def test_minimize_drops_ops_and_shrinks_shapes(tmp_path):
    target = compiler(tmp_path, "'dot_general' in text and max(s[-1] for s in shapes) > 40 and fail('wide')")
    found = opspec.minimize(mlir_spec(tmp_path, NETWORK, target=target), tmp_path / "out")
    assert found.spec.get("op", "mlir").count("stablehlo.") == 1
    assert sorted(shapes(found)) == [[1, 1], [1, 41]]


def test_inputs_give_a_module_other_shapes(tmp_path):
    spec = mlir_spec(tmp_path, NETWORK, inputs={"x": [2, 8, 4], "w": [32, 7]})
    assert "-> tensor<2x7xf32>" in opspec.script(spec)


def test_broken_mlir_gets_its_place(tmp_path):
    done = cli("run", mlir_spec(tmp_path, NETWORK.replace("tanh", "tang")))
    assert done.returncode == 2 and "spec.yaml:2:5" in done.stdout and "stablehlo.tang" in done.stdout
