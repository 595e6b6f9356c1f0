"""Whole programs and whole scripts, on the real compilers."""

import json
import math
import shutil
import subprocess
import sys

import pytest

import opspec
from helpers import OPSPEC, ROOT, cli, compiler, need, shapes, write_spec
from opspec.core.case import bind
from opspec.reduce.size import count_ops
from opspec.report.markdown import inputs_of

PROGRAMS, SCRIPTS = ROOT / "tests" / "data" / "reduce", ROOT / "tests" / "data" / "scripts"
SMALLEST = json.loads((PROGRAMS / "smallest.json").read_text())
OPS = {  # as opspec spells them; each has no more ops than the one in smallest.json
    "attention_cummax": "torch.cummax(x, dim=-1).values",
    "spectrogram": "jnp.fft.rfft(x)",
    "overflow_rewrite": "jnp.sqrt(jnp.square(v))",
    "argmax_transposed": "x.argmax()",
    "masked_error": "torch.cummax(x, -1).values",
    "cached_table": "jnp.tanh(x)",
    "unknown_shapes": "torch.cummax(x, dim=-1).values",
}


@pytest.mark.parametrize("name", SMALLEST)
def test_a_program_ends_where_a_person_would_end(tmp_path, name):
    spec = opspec.load(PROGRAMS / f"{name}.yaml")
    need(spec.get("target"))
    found = opspec.minimize(spec, tmp_path, jobs=1)
    (shape,), (known,) = shapes(found), SMALLEST[name]["shapes"]
    assert found.confirmed and found.spec.get("op", "call") == OPS[name]
    assert math.prod(shape) <= math.prod(known) and len(shape) <= len(known)
    assert ("literal" in found.spec.get("inputs", "x", "values", default=())) == (name == "argmax_transposed")
    assert ("transposed" in inputs_of(found.spec)) == (name == "argmax_transposed")
    assert any("searched for" in note for note in found.notes) == (name == "unknown_shapes")


def test_only_minimize_takes_an_unknown_shape(tmp_path):
    for job in ("run", "isolate", "generate"):
        done = cli(job, PROGRAMS / "unknown_shapes.yaml", cwd=tmp_path)
        assert done.returncode == 2 and "let `opspec minimize` search for it" in done.stdout + done.stderr


def test_a_positional_axis_is_not_lowered(tmp_path):
    """Along any other axis it would pass, so lowering the 2 would lose the failure or keep a rank of 3."""
    target = compiler(
        tmp_path, "re.search(r'dimension = %d' % (len(x) - 1), text) and x[-1] > 16 and die('SIGSEGV')"
    )
    spec = write_spec(tmp_path, op="lax.sort(x, 2)", inputs={"x": [3, 4, 50]}, target=target)
    found = opspec.minimize(spec, tmp_path / "out")
    assert (found.spec.get("op", "call"), shapes(found)) == ("lax.sort(x, 0)", [[17]])


def test_the_one_element_that_matters_is_written_out(tmp_path):
    spec = write_spec(tmp_path, op="jnp.minimum(x, 2.9)", reference="x", inputs={"x": [40, 50]})
    found = opspec.minimize(spec, tmp_path / "out")
    assert found.confirmed and found.insight.nearest_pass is None and found.trials < 50
    assert found.spec.get("inputs", "x") == {"shape": [], "values": {"literal": 3.0}}


def test_mlir_loses_ranks_and_odd_dtypes(tmp_path):
    module = """func.func @main(%x: tensor<2x3x40xbf16>) -> (tensor<2x3xbf16>, tensor<2x3x40xbf16>) {
      %zero = stablehlo.constant dense<0.0> : tensor<bf16>
      %0 = stablehlo.sine %x : tensor<2x3x40xbf16>
      %1 = stablehlo.reduce(%0 init: %zero) applies stablehlo.add across dimensions = [2] : (tensor<2x3x40xbf16>, tensor<bf16>) -> tensor<2x3xbf16>
      return %1, %0 : tensor<2x3xbf16>, tensor<2x3x40xbf16>
    }"""
    target = compiler(tmp_path, "'reduce' in text and x[-1] > 8 and fail('long')")
    found = opspec.minimize(
        write_spec(tmp_path, framework="mlir", op={"mlir": module}, inputs={}, target=target),
        tmp_path / "out",
    )
    assert list(found.inputs.values()) == [{"shape": [9], "dtype": "float32"}]
    assert "dimensions = [0]" in found.spec.get("op", "mlir") and "sine" not in found.spec.get("op", "mlir")


@pytest.mark.parametrize(
    ("words", "op", "ops", "elements"),
    [
        (["lazy_segfault.py"], "cummax", 1, 272),
        (["jit_overflow.py"], "jnp.sqrt(jnp.square(v))", 2, 1),
        (["card_decoder.py"], "conv_transpose3d", 1, 4),
        (["-m", "pytest", "-p", "no:cacheprovider", "test_packing.py"], ".view(torch.uint8)", 2, 4),
    ],
    ids=lambda value: value[-1] if isinstance(value, list) else "",
)
def test_a_script_ends_in_its_failing_op(tmp_path, words, op, ops, elements):
    need("tt" if "card" in words[-1] else None)
    shutil.copy(SCRIPTS / words[-1], tmp_path)
    code, (found,) = cli_json_of_command(["minimize"], [sys.executable, *words], tmp_path)
    result = opspec.load(tmp_path / found["out"] / "spec.yaml")
    assert (code, found["confirmed"]) == (0, True)
    assert op in result.op_text and count_ops(bind(result))[1] <= ops and found["elements"] <= elements
    assert found["source"].startswith(f"{words[-1]}:")


def cli_json_of_command(options, command, folder):
    done = subprocess.run(
        [*OPSPEC, *options, "--json", "--", *command], cwd=folder, capture_output=True, text=True
    )
    return done.returncode, [json.loads(line) for line in done.stdout.splitlines()]


@pytest.mark.parametrize(
    ("ending", "code", "words"),
    [("", 1, "the command did not fail"), ("raise OSError('the disk is full')", 3, "outside any compiler")],
)
def test_nothing_is_claimed_of_a_command_whose_program_does_not_fail(tmp_path, ending, code, words):
    (tmp_path / "m.py").write_text(f"import jax\njax.jit(jax.numpy.sin)(jax.numpy.ones(3))\n{ending}\n")
    result = opspec.minimize([sys.executable, tmp_path / "m.py"], tmp_path / "out")
    assert (result.exit_code, words in result.reason) == (code, True), result
    assert not (tmp_path / "out" / "repro.py").exists()
