"""Each kind of log. Those in data/logs are real; the short ones here are model-written after them."""

import subprocess
import sys

import pytest
import yaml

import opspec
from helpers import ROOT, cli, need, write_spec

LOGS = ROOT / "tests" / "data" / "logs"
TRACEBACK = 'Traceback (most recent call last):\n  File "m.py", line 1, in f\n    {}\n{}\n'


def real(name):
    return opspec.draft(LOGS / f"{name}.log")


def draft(tmp_path, text):
    (tmp_path / "a.log").write_text(text)
    return opspec.draft(tmp_path / "a.log")


def shapes(drafted):
    return [entry["shape"] for entry in drafted.data["inputs"].values()]


@pytest.mark.parametrize(
    ("name", "target", "call", "expected"),
    [
        ("lowering_cat", "inductor", "torch.ops.aten.cat.default([x, y, z], 1)", [[4, 3], [4, 5], [4, 7]]),
        ("lowering_index", "inductor", "torch.ops.aten.index.Tensor(x, [None, y])", [[4, 6], [2, 3]]),
        ("lowering_reduction", "inductor", "torch.ops.aten.cumsum.default(x, 1, dtype=torch.float64)", [[4, 3]]),
        ("lowering_views", "inductor", 'torch.ops.aten.div.Tensor_mode(x, y, rounding_mode="floor")', [[5, 4, 3], [4, 3]]),
        ("lowering_dynamic", "inductor", "torch.ops.aten.convolution.default(x, y, None, [2, 2], [0, 0], [1, 1], False, [0, 0], 1)", [[2, 3, "?", 9], ["?", 3, 3, 3]]),
        ("fake_function", "inductor", 'F.interpolate(x, size=(3, 4, 5), mode="bilinear")', [[1, 2, 4, 3]]),
        ("fake_getitem", "inductor", "x[(slice(None, None, None), slice(1, 3, None), y, None, ...)]", [[2, 4], [2]]),
        ("fake_method", "inductor", "x.view(7, -1)", [["?", "?"]]),
        ("fake_module", "inductor", "torch.conv2d(x, y, z, (1, 1), (0, 0), (1, 1), 1)", [[1, 5, 8, 8], [4, 3, 3, 3], [4]]),
        ("fx_node", "inductor", 'F.gelu(x, approximate="tanh")', ["?"]),
        ("xla_lowering", "xla", "torch.cumsum(x, dim=1)", [[3, 0]]),
        ("torch_not_close", "inductor", "torch.cumsum(x, 1)", ["?"]),
        ("numpy_not_close", "xla", "jnp.tanh(x)", ["?"]),
        ("iree_called_sort", "iree", "jnp.argsort(x)", [[2, 40000]]),
        ("iree_symbol", "iree", "jnp.trunc(x)", [[4]]),
    ],
)  # fmt: skip
def test_the_op_and_its_shapes(name, target, call, expected):
    drafted = real(name)
    assert (drafted.data["target"], drafted.data["op"]["call"], shapes(drafted)) == (target, call, expected)
    assert ("the shapes" in drafted.missing) == any("?" in shape for shape in expected)
    opspec.parse(drafted.text)


@pytest.mark.parametrize(
    ("name", "expect"),
    [
        ("heap_abort", {"signal": "SIGABRT"}),
        ("scalars_differ", {"mismatch": "values"}),
        ("numpy_not_equal", {"mismatch": "values"}),
        ("numpy_shapes", {"mismatch": "shape"}),
        ("xla_slow_sort", {"timeout": True}),
        ("xla_slow_folding", {"timeout": True}),
        ("fake_getitem", {"error": "too many indices for tensor of dimension 2"}),
        ("inductor_cpp", {"error": "\u2018tmp13\u2019 was not declared in this scope"}),
    ],
)
def test_the_failure(name, expect):
    assert real(name).data["expect"] == expect


@pytest.mark.parametrize(
    ("text", "expect"),
    [
        ("free(): invalid next size (fast)\nAborted (core dumped)\n", {"signal": "SIGABRT"}),
        ("step 3\nrun.sh: line 2:  77 Aborted                 python m.py\n", {"signal": "SIGABRT"}),
        ("Illegal instruction (core dumped)\n", {"signal": "SIGILL"}),
        (TRACEBACK.format("assert torch.allclose(a, b)", "AssertionError"), {"mismatch": "values"}),
        (TRACEBACK.format("f()", "AssertionError: The values for attribute 'dtype' do not match: torch.bool != torch.int64."), {"mismatch": "dtype"}),
        (TRACEBACK.format("f()", "AssertionError: The values for attribute 'shape' do not match: torch.Size([2]) != torch.Size([3])."), {"mismatch": "shape"}),
        (TRACEBACK.format("f()", "AssertionError: The values for attribute 'stride()' do not match: (1, 2) != (2, 1)."), {"mismatch": "strides"}),
        ("Tensor-likes are not close!\n\nMismatched elements: 1 / 4 (25.0%)\n", {"mismatch": "values"}),
        ("E0104 1 slow_operation_alarm.cc:73]\n[Compiling module jit_f] Very slow compile? If\n", {"timeout": True}),
    ],
)  # fmt: skip
def test_failures_that_say_little(tmp_path, text, expect):
    drafted = draft(tmp_path, text)
    assert (drafted.data["expect"], drafted.data["op"]) == (expect, {"call": "?"})
    assert {"the op", "the shapes"} <= set(drafted.missing) and "opspec capture" in drafted.text


def test_an_alarm_that_was_survived_is_not_the_failure(tmp_path):
    log = (LOGS / "xla_slow_sort.log").read_text() + TRACEBACK.format("f()", "RuntimeError: it broke later")
    assert draft(tmp_path, log).data["expect"] == {"error": "it broke later"}


def test_a_tolerance_is_kept_only_for_a_small_difference(tmp_path):
    log = (LOGS / "torch_not_close.log").read_text()
    assert "tolerance" not in real("torch_not_close").data
    small = draft(tmp_path, log.replace("absolute difference: 3.17", "absolute difference: 0.0000"))
    assert small.data["tolerance"] == {"rtol": 1.3e-6, "atol": 1e-5}


def test_a_rank_and_pytest_before_each_line_do_not_matter(tmp_path):
    log, plain = (LOGS / "lowering_cat.log").read_text(), real("lowering_cat").data
    raised = log[log.index("torch._inductor.exc.") :].splitlines(keepends=True)
    assert draft(tmp_path, "".join(f"[rank0]: {line}" for line in log.splitlines(True))).data == plain
    assert draft(tmp_path, ">       f(x)\n" + "".join(f"E       {line}" for line in raised)).data == plain


def test_a_missing_dtype_is_float32_and_the_draft_runs(tmp_path):
    log = TRACEBACK.format("y = jnp.cumsum(x, axis=1)", "jax.errors.JaxRuntimeError: it broke")
    drafted = draft(tmp_path, f"shape = (3, 70)\n{log}")
    assert drafted.missing == ["the dtype; float32 is assumed"]
    assert opspec.run(opspec.parse(drafted.text)).verdict == "passed"


def test_the_strides_that_inductor_chose_reproduce():
    drafted = real("inductor_view_dtype")
    assert drafted.data["inputs"] == {"x": {"shape": [20, 12], "layout": [1, 0]}}
    assert opspec.run(opspec.parse(drafted.text)).verdict == "reproduced"


def test_an_op_with_a_region_and_two_results_reproduces():
    need("tt")
    spec = opspec.parse(real("tt_two_results").text)
    assert '%9:2 = "stablehlo.reduce_window"' in spec.get("op", "mlir")
    assert opspec.run(spec).verdict == "reproduced"


@pytest.mark.parametrize(
    "op",
    [
        "jnp.linalg.qr(x)",
        'jax.grad(lambda a: lax.reduce_window(a, -jnp.inf, lax.max, (3, 3), (2, 2), "SAME").sum())(x)',
    ],
    ids=["in a called function", "with two regions"],
)
def test_ops_in_real_diagnostics_reproduce(tmp_path, op):
    need("iree")
    log = opspec.run(write_spec(tmp_path, op=op, inputs={"x": [8, 8]}, target="iree")).log
    assert opspec.run(opspec.parse(draft(tmp_path, log).text)).verdict == "reproduced"


def diagnostic(op):
    return f"m.mlir:3:10: error: failed to legalize operation\n    {op}\n         ^\n"


def test_mlir_that_does_not_verify_is_not_printed(tmp_path):
    drafted = draft(tmp_path, diagnostic("%0 = stablehlo.popcnt %a : tensor<4xf32>"))
    assert (drafted.data["op"], shapes(drafted)) == ({"call": "?"}, [[4]])
    assert "verifier rejects" in drafted.text


def test_without_jax_a_draft_says_that_it_is_not_verified(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    log = diagnostic("%0 = stablehlo.popcnt %a : tensor<4xi32>")
    text = cli("draft", "-", "--python", tmp_path / "bare", input=log).stdout
    assert "not verified" in text and "stablehlo.popcnt" in yaml.safe_load(text)["op"]["mlir"]
    assert draft(tmp_path, log).notes == []


@pytest.mark.parametrize(
    ("op", "inputs"),
    [
        ('lax.reduce_window(x, 0.0, lax.add, (1, 3), (1, 2), "VALID")', {"x": [4, 21]}),
        ("lax.pad(x, 0.0, ((1, 2, 0), (-1, 0, 2)))", {"x": [4, 9]}),
        ("x.transpose(2, 0, 1)", {"x": [2, 3, 5]}),
        ("x[1:3, 2:9:3]", {"x": [3, 9]}),
        ("lax.atan2(x, y)", {"x": [3, 9], "y": [3, 9]}),
        ("x.max(1)", {"x": [3, "?", 5]}),
        ("jnp.einsum('bij,bkj->bik', x, y)", {"x": [2, 3, "?"], "y": [2, 5, "?"]}),
        ('lax.conv(x, y, (2, 1), "VALID")', {"x": [2, "?", 9, 8], "y": [5, "?", 3, 2]}),
    ],
)
def test_a_quoted_instruction_gives_the_op_that_xla_printed(tmp_path, op, inputs):
    def root(call):
        """As XLA itself prints it, but for names and metadata."""
        import jax
        import numpy as np

        arrays = [np.ones([7 if n == "?" else n for n in shape], "float32") for shape in inputs.values()]
        function = eval(f"lambda {', '.join(inputs)}: {call}", {"lax": jax.lax, "jnp": jax.numpy, "np": np})
        return jax.jit(function).lower(*arrays).as_text("hlo").rpartition("ROOT ")[2].partition("\n")[0]

    drafted = draft(
        tmp_path, TRACEBACK.format("f()", f"jax.errors.JaxRuntimeError: INTERNAL: bad: {root(op)}")
    )
    assert shapes(drafted) == list(inputs.values())
    assert (
        root(drafted.data["op"]["call"].replace("x.sum", "x.max")).partition("=")[2]
        == root(op).partition("=")[2]
    )


def test_an_instruction_with_typed_operands_is_a_module(tmp_path):
    instruction = (
        "%gather.3 = f32[5,8]{1,0} gather(f32[20,8]{1,0} %a.1, s32[5,1]{1,0} %b.2), offset_dims={1}, "
        'collapsed_slice_dims={0}, start_index_map={0}, index_vector_dim=1, slice_sizes={1,8}, metadata={op_name="jit(f)"}'
    )
    spec = opspec.parse(
        draft(tmp_path, f"F0102 1:2:3.4 5 xla/a.cc:6] Check failed: ok() {instruction}\n").text
    )
    assert "gather(x, y)" in spec.get("op", "mlir")
    assert opspec.run(spec).verdict == "passed"


FAKE = "torch._dynamo.exc.TorchRuntimeError: Dynamo failed to run FX node with fake tensors: {}: got Error('no way')"
TENSOR = "FakeTensor(..., size=(2,))"
LOWERING = "torch._inductor.exc.InductorError: LoweringException: no way\n  target: {}\n  args[0]: TensorBox(Pointwise(ranges=[2]))\n  args[1]: {}"


@pytest.mark.parametrize(
    "message",
    [
        FAKE.format(f"call_function <function sum at 0x1>(*({TENSOR}, evil()), **{{}})"),
        FAKE.format(f"call_function <function sum at 0x1>(*({TENSOR},), **{{'a=evil(), b': 1}})"),
        FAKE.format(f"call_function <function sum at 0x1>(*({TENSOR}, '\"+evil()+\"'), **{{}})"),
        FAKE.format(f"call_function evil.system(*({TENSOR},), **{{}})"),
        FAKE.format(f"call_function <built-in method load of type object at 0x1>(*({TENSOR},), **{{}})"),
        LOWERING.format("aten.sum.default", "evil.run()"),
        LOWERING.format("aten.from_file.default", "'evil'"),
        LOWERING.format("aten.__class__.evil", "1"),
        LOWERING.format("evil.sum.default", "1"),
        "RuntimeError: Error while lowering: [] aten::sum, xla_shape=f32[3], dim=evil()",
        "RuntimeError: xla: %a = f32[2] evil(f32[2] %b)",
    ],
)
def test_printed_calls_never_become_code(tmp_path, message):
    op = str(draft(tmp_path, TRACEBACK.format("f()", message)).data["op"])
    assert not any(word in op for word in ("evil", "load", "file", "__"))


def test_a_source_line_takes_the_shapes_of_the_error(tmp_path):
    error = "RuntimeError: torch_xla cannot join bf16[8,77]{1,0} and s32[8,5]{1,0}"
    drafted = draft(tmp_path, TRACEBACK.format("out = torch.gather(scores, 1, best)", error))
    assert drafted.data["op"] == {"call": "torch.gather(x, 1, y)"}
    assert drafted.data["inputs"] == {"x": {"shape": [8, 77]}, "y": {"shape": [8, 5], "dtype": "int32"}}


def test_a_region_keeps_the_values_that_it_uses_from_around_it(tmp_path):
    log = """\
1| MLIR Module shlo_frontend:
func.func @main(%arg0: tensor<4xf32>, %arg1: tensor<i32>) -> tensor<4xf32> {
  %0 = stablehlo.sine %arg0 : tensor<4xf32> loc(#loc1)
  %1 = "stablehlo.case"(%arg1) ({
    stablehlo.return %arg0 : tensor<4xf32> loc(#loc1)
  }, {
    stablehlo.return %0 : tensor<4xf32> loc(#loc1)
  }) : (tensor<i32>) -> tensor<4xf32> loc(#loc3)
  return %1 : tensor<4xf32>
}
#loc1 = loc("-":3:1)
#loc2 = loc("-":9:1)
#loc3 = loc(callsite(#loc2 at #loc1))
------------------ END OF MLIR MODULE ------------------
loc(callsite("-":9:1 at "-":3:1)): error: it cannot be done
"""
    drafted = draft(tmp_path, log)
    assert "stablehlo.case" in drafted.data["op"]["mlir"] and "sine" not in drafted.data["op"]["mlir"]
    assert drafted.notes == []
