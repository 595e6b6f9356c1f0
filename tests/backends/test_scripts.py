import ast

import pytest
from hypothesis import given

import opspec
from opspec.backends import scripts
from opspec.core import code
from opspec.core.case import bind
from opspec.core.source import literal, long_string
from opspec.sources.specs import files
from strategies import spec_data, text


@given(text)
def test_text_stays_text(value):
    assert ast.literal_eval(literal(value)) == value
    assert ast.literal_eval(long_string(value)) == value


@given(spec_data())
def test_any_valid_spec_renders_to_a_script_that_compiles(data):
    case = bind(files.parse(files.dump(data))[0])
    for script in (
        scripts.repro(case),
        scripts.export_only(case),
        scripts.reference_only(case, abstract=True),
    ):
        compile(script.text, "repro.py", "exec")
        assert not {name.id for name in code.free_names(script.text) if not code.is_builtin(name.id)} - {
            "__file__"
        }
        assert "import opspec" not in script.text


def test_the_card_script_has_the_form_that_tt_xla_documents():
    common = "inputs: {x: [4, 4]}\nop: x + x\ntarget: tt\ncompile: {options: {optimization_level: 1}}\n"
    torch = opspec.script(opspec.parse("framework: torch\n" + common))
    for line in (
        'xr.set_device_type("TT")',
        'torch_xla.set_custom_compile_options({"optimization_level": 1})',
        'torch.compile(op, backend="tt")',
        "assert pcc >= 0.99",
        "TTXLA_LOGGER_LEVEL=DEBUG",
    ):
        assert line in torch
    assert 'compiler_options={"optimization_level": "1"}' in opspec.script(
        opspec.parse("framework: jax\n" + common)
    )


TORCH = "framework: torch\ncompile: {mode: lazy}\n"
JAX = "framework: jax\n"


@pytest.mark.parametrize(
    "spec",
    [
        TORCH + "op: x.add_(1)\ninputs: {x: [4]}",
        TORCH
        + "op: \"{'a': x.max(0), 'b': None}\"\ninputs: {x: {shape: [4, 3], values: {uniform: [-2, 2]}}}",
        TORCH
        + "op: {constructor: 'nn.Linear(3, 5)', call: 'op(x).softmax(-1)'}\ninputs: {x: [4, 3]}\ngrad: true",
        TORCH
        + "op: {constructor: 'nn.BatchNorm1d(3, track_running_stats=False)'}\ninputs: {x: [4, 3]}\ntrain: true",
        TORCH + "op: F.avg_pool3d(x, 2)\ninputs: {x: 1x2x4x4x4xbf16}",
        TORCH
        + "op: x * 2\ninputs: {x: {shape: [2, 2], values: {literal: [1, 2, .nan, .inf]}}}\ntolerance: {pcc: 0.99}",
        TORCH + "op: x * 2\ninputs: {x: {shape: [], values: {constant: 3}}}\nreference: x.numpy() * 2.0",
        "framework: torch\nop: {constructor: 'nn.Linear(3, 5)'}\ninputs: {x: [4, 3]}\ngrad: true",
        "framework: torch\ntarget: eager\nop: torch.tensor(x.stride())\nreference: torch.tensor([24, 1, 8, 2])\n"
        "inputs: {x: {shape: [1, 2, 3, 4], layout: channels_last, values: {normal: {mean: 1}}}}",
        "framework: torch\ntarget: eager\nop: torch.tensor(x.stride() + y.stride())\nreference: torch.tensor([1, 3, 8, 2])\n"
        "inputs: {x: {shape: [3, 4], layout: transposed}, y: {shape: [3, 4], layout: strided}}",
        JAX + "op: jnp.asarray(x.dtype.itemsize)\nreference: '8'\ninputs: {x: 4xf64}",
        JAX + "op: x.T @ x\ninputs: {x: 'f32[4,8]{0,1}'}",
        JAX
        + "op: x[i]\ninputs: {x: [N, 3], i: {shape: [5], dtype: i32, values: {integers: [0, N]}}}\ndims: {N: 7}\ngrad: true",
        JAX + "op: {constructor: 'nnx.Linear(3, 5, rngs=nnx.Rngs(0))'}\ninputs: {x: 4x3xbf16}\ngrad: true",
        JAX + "op: jnp.fft.fft(x)\ninputs: {x: 8xcomplex<f32>}\ntarget: eager\nreference: np.fft.fft(x)",
        JAX
        + "op: x * 2\ninputs: {x: {shape: [8, 4], sharding: [[a, b]]}}\nmesh: {a: 2, b: 2}\noutput_sharding: [null, a]",
    ],
)
def test_each_part_of_the_format_runs(spec):
    result = opspec.run(opspec.parse(spec))
    assert result.verdict == "passed", result.log


@pytest.mark.parametrize("framework", ["torch", "jax"])
def test_values_from_files_are_sliced(tmp_path, framework):
    import numpy as np
    from safetensors.numpy import save_file

    values = np.arange(12, dtype=np.float32).reshape(3, 4)
    np.save(tmp_path / "it's.npy", values)
    save_file({"y": values}, tmp_path / "v.safetensors")
    (tmp_path / "s.yaml").write_text(
        f"framework: {framework}\ntarget: eager\nop: (x + y).sum()\nreference: '20.0'\ninputs:\n"
        "  x: {shape: [2, 2], values: {file: it's.npy}}\n  y: {shape: [2, 2], values: {file: v.safetensors}}\n"
    )
    assert opspec.run(tmp_path / "s.yaml").verdict == "passed"
