"""The short logs here are model-written, in the forms that the real tools print."""

import os
import subprocess
import sys

import pytest

import opspec
from helpers import SPECS, cli, need, write_spec

POOL = """\
 RuntimeTTNN |    DEBUG | Executing operation: %2 = "ttnn.relu"(%1) : (tensor<1x1x800x16xbf16, #l>) -> tensor<1x1x800x16xbf16, #l> loc("max.1")
 RuntimeTTNN |    DEBUG | Executing operation: %3 = "ttnn.max_pool2d"(%2) <{batch_size = 2 : si32, ceil_mode = true, channels = 16 : si32, dilation = array<i32: 1, 1>, input_height = 20 : si32, input_width = 20 : si32, kernel_size = array<i32: 3, 3>, padding = array<i32: 1, 0>, stride = array<i32: 2, 2>}> : (tensor<1x1x800x16xbf16, #l>) -> tensor<1x1x200x16xbf16, #l> loc("rw.4")
2026-03-01 08:00:00.001 | critical |          Always | TT_FATAL: Out of Memory: no room for 640 B (assert.hpp:104)
Traceback (most recent call last):
  File "model.py", line 9, in <module>
    y = compiled(x).cpu()
RuntimeError: Bad StatusOr access: INTERNAL: Error code: 13
"""
PYTEST = """\
shape = (3, 70), k = 5, dtype = torch.bfloat16

>       check(lambda t: torch.topk(t, k, dim=0).values, shape, dtype)
E       AssertionError: PCC comparison failed. Calculated: pcc=0.2. Required: pcc=0.97.
"""
MODULE = """\
1| MLIR Module shlo_frontend:
module @jit_f {
  func.func @main(%arg0: tensor<4x9xf32> loc("a")) -> tensor<4x9xf32> {
    %0 = stablehlo.sine %arg0 : tensor<4x9xf32> loc(#loc1)
    %1 = "stablehlo.sort"(%0) <{dimension = 1 : i64, is_stable = true}> ({
    ^bb0(%a: tensor<f32> loc("x"), %b: tensor<f32> loc("y")):
      %2 = stablehlo.compare LT, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1> loc(#loc1)
      stablehlo.return %2 : tensor<i1> loc(#loc1)
    }) : (tensor<4x9xf32>) -> tensor<4x9xf32> loc(#loc2)
    return %1 : tensor<4x9xf32>
  }
}
#loc1 = loc("sine.1")
#loc2 = loc("sort.2")
------------------ END OF MLIR MODULE ------------------
loc("sort.2"): error: 'ttir.sort' op cannot sort this
"""


def draft(tmp_path, text):
    (tmp_path / "a.log").write_bytes(text.encode())
    return opspec.draft(tmp_path / "a.log")


@pytest.mark.parametrize(
    "dress",
    [
        lambda text: text,
        lambda text: "".join(
            f"2026-03-01T08:00:00.1234567Z \x1b[31m{line}\x1b[0m\r\n" for line in text.splitlines()
        ),
        lambda text: "".join(f"test\tRun it\t2026-03-01T08:00:00.1Z {line}\n" for line in text.splitlines()),
        lambda text: "TT_FATAL: survived\n" + "noise\n" * 10**6 + text + "cleaning up\n" * 10**6,
    ],
    ids=["plain", "CI", "gh run view", "buried"],
)
def test_a_runtime_failure_of_tt(tmp_path, dress):
    spec = opspec.parse(draft(tmp_path, dress(POOL)).text)
    assert spec.get("op", "call") == "F.max_pool2d(x, 3, stride=2, padding=(1, 0), ceil_mode=True)"
    assert (spec.shapes, spec.get("dtype"), spec.get("target")) == ({"x": (2, 16, 20, 20)}, "bfloat16", "tt")
    assert spec.get("expect") == {"error": "Out of Memory: no room for 640 B"}


def test_pytest_output(tmp_path):
    spec = opspec.parse(draft(tmp_path, PYTEST).text)
    assert (spec.get("op", "call"), spec.shapes) == ("torch.topk(x, 5, dim=0).values", {"x": (3, 70)})
    assert (spec.get("expect"), spec.get("tolerance")) == ({"mismatch": "values"}, {"pcc": 0.97})


def test_any_other_op_is_cut_out_as_mlir(tmp_path):
    spec = opspec.parse(draft(tmp_path, MODULE).text)
    assert "stablehlo.sort" in spec.get("op", "mlir") and "sine" not in spec.get("op", "mlir")
    assert opspec.run(spec.edit({("target",): "xla", ("expect",): "pass"})).verdict == "passed"


@pytest.mark.parametrize(
    "line",
    [
        "torch.topk(x, __import__('os').getpid())",
        "torch.load('x').sum()",
        "torch.sum(x, dim='\"); evil(); (\"')",
        "evil(x)[1:]",
    ],
)
def test_text_from_a_log_never_becomes_code(tmp_path, line):
    log = f'Traceback (most recent call last):\n  File "m.py", line 1, in f\n    {line}\nRuntimeError: it "broke"\n'
    drafted = draft(tmp_path, log)
    assert not any(word in drafted.data["op"]["call"] for word in ("import", "load", "evil"))
    assert "the shapes" in drafted.missing
    assert "`opspec minimize` will search" in drafted.text and "opspec capture" in drafted.text


def test_no_failure_and_standard_input():
    assert (
        cli("draft", "-", input="TT_FATAL: survived\n" + POOL.splitlines()[0] + "\nall done\n").returncode
        == 1
    )
    assert "max_pool2d" in cli("draft", "-", input=POOL).stdout


def test_an_endless_line_is_refused(tmp_path):
    with pytest.raises(opspec.OpspecError, match="16 MiB"):
        draft(tmp_path, "x" * (40 << 20))


@pytest.mark.parametrize("name", ["iree_rfft", "iree_top_k", "xla_cummax_ret_check"])
def test_the_draft_of_a_real_log_reproduces(tmp_path, name):
    need(name.partition("_")[0])
    spec = opspec.load(SPECS / f"{name}.yaml")
    drafted = opspec.parse(draft(tmp_path, opspec.run(spec).log).text)
    assert drafted.shapes == spec.shapes
    assert opspec.run(drafted).verdict == "reproduced"


@pytest.mark.parametrize("op", ["jnp.linalg.cholesky(x)", "jnp.linalg.eigh(x)"])
def test_a_custom_call_is_cut_out_only_if_it_just_computes(tmp_path, op):
    need("iree")
    log = opspec.run(write_spec(tmp_path, op=op, inputs={"x": [8, 8]}, target="iree")).log
    assert opspec.run(opspec.parse(draft(tmp_path, log).text)).verdict == "reproduced"
    # The function that holds the call still has a known name.
    assert draft(tmp_path, log.replace("lapack_", "xla_python_callback_")).data["op"] == {"call": op}


def test_the_draft_of_a_real_debug_log_of_tt_reproduces(tmp_path):
    need("tt")
    spec = opspec.load(SPECS / "tt_conv_transpose3d.yaml")
    log = opspec.run(spec.edit({("compile", "env", "TTXLA_LOGGER_LEVEL"): "DEBUG"})).log
    drafted = opspec.parse(draft(tmp_path, log).text)
    assert (drafted.get("op"), drafted.shapes) == (spec.get("op"), spec.shapes)
    assert opspec.run(drafted).verdict == "reproduced"


def test_opspec_itself_imports_no_framework(tmp_path):
    (tmp_path / "a.log").write_text(POOL)
    code = f"import opspec, sys; opspec.draft('a.log'); opspec.run({str(SPECS / 'xla_divide_exact.yaml')!r}); print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, env=os.environ, capture_output=True, text=True
    ).stdout
    assert "opspec.api" in modules and not {"torch", "jax", "numpy"} & set(modules.split())
