import pytest

import opspec
from helpers import compiler, need, shapes, write_spec

MODELS = """
import torch
import torch.nn.functional as F
import transformers


class After(torch.nn.Module):
    def __init__(self, inner, extra):
        super().__init__()
        self.inner, self.extra = inner, extra

    def forward(self, x):
        y = self.inner(x)
        return y + self.extra(y).mean()


def resnet(extra):
    config = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[16, 16, 32, 32])
    model = transformers.ResNetModel(config)
    model.encoder.stages[0].layers[1] = After(model.encoder.stages[0].layers[1], extra)
    return model
"""


def isolate(tmp_path, extra, size=76, **keys):
    (tmp_path / "models.py").write_text(MODELS)
    op = {"constructor": f"models.resnet({extra})", "call": "op(x).last_hidden_state"}
    keys = keys or {"compile": {"mode": "lazy"}}
    spec = write_spec(tmp_path, framework="torch", op=op, inputs={"x": [1, 3, size, size]}, **keys)
    return opspec.isolate(spec, tmp_path / "out")


@pytest.mark.parametrize(
    ("extra", "name", "smallest"),
    [
        ("lambda y: torch.cummax(y, -1).values", "cummax", 17),
        ("lambda y: torch.roll(y[:, :0], 1, 1).sum()", "roll", 0),
        ("lambda y: 50 * F.interpolate(y, scale_factor=0.5, mode='bilinear')[..., -1, -1]", "interpolate", 6),
    ],
    ids=["exception", "crash", "wrong values"],
)
def test_one_op_in_a_resnet_is_found_and_minimize_takes_over(tmp_path, extra, name, smallest):
    found = isolate(tmp_path, extra)
    assert found.confirmed and found.trials <= 25
    assert name in found.spec.get("op", "call") and len(found.inputs) == 1
    assert found.module_path == "encoder.stages.0.layers.1"
    assert opspec.minimize(tmp_path / "out" / "spec.yaml", tmp_path / "small").elements == smallest


def test_a_layer_is_written_as_its_constructor(tmp_path):
    target = compiler(tmp_path, "'rhs_dilate = [3, 3]' in text and fail('dilated')")
    found = isolate(tmp_path, "nn.Conv2d(16, 4, 3, dilation=3)", target=target)
    assert found.spec.get("op") == {"constructor": "torch.nn.Conv2d(16, 4, 3, dilation=3)"}


def test_two_ops_that_fail_only_together(tmp_path):
    target = compiler(tmp_path, "'stablehlo.sine' in text and 'stablehlo.cosine' in text and fail('fused')")
    found = isolate(tmp_path, "lambda y: y.sin().cos()", target=target)
    assert found.spec.get("op", "call") == "x.sin().cos()"
    assert found.trials <= 25


def test_values_that_the_failure_needs_are_saved_beside_it(tmp_path):
    """The op is made to go wrong on XLA, and only for values that random inputs never reach."""
    (tmp_path / "ops.py").write_text(
        "import torch\n"
        "@torch.overrides.wrap_torch_function(lambda x: (x,))\n"
        "def odd(x):\n"
        "    return x + (x > 100) * (x.device.type == 'xla') * 500\n"
    )
    spec = write_spec(tmp_path, framework="torch", op="ops.odd(x.abs() + 1000) * 2", compile={"mode": "lazy"})
    found = opspec.isolate(spec, tmp_path / "out")
    assert found.spec.get("op", "call") == "ops.odd(x)"
    assert opspec.run(tmp_path / "out" / "spec.yaml").verdict == "reproduced"
    assert list((tmp_path / "out").glob("*.npy"))


def test_wrong_values_that_the_models_rounding_hides(tmp_path):
    call = "h = F.interpolate(x, scale_factor=0.5, mode='bilinear')\n(h * 1000).sin()"
    keys = {"framework": "torch", "inputs": {"x": [1, 2, 7, 7]}, "dtype": "bf16", "compile": {"mode": "lazy"}}
    spec = write_spec(tmp_path, op=call, **keys)
    assert "rounding noise" in opspec.run(spec).reason
    assert opspec.isolate(spec, tmp_path / "out").spec.get("op", "call").startswith("F.interpolate(x")


def test_it_says_so_if_nothing_smaller_fails(tmp_path):
    spec = write_spec(
        tmp_path, op="jnp.sin(x)", target=compiler(tmp_path, "'sine' in text and fail('no sine')")
    )
    assert "Nothing smaller fails" in opspec.isolate(spec, tmp_path / "out").notes[0]


def test_a_jax_program_stays_jax_code(tmp_path):
    need("iree")
    call = "h = jax.nn.relu(x @ w)\njax.nn.softmax(jnp.abs(jnp.fft.rfft(h)))"
    spec = write_spec(tmp_path, op=call, inputs={"x": [4, 16], "w": [16, 100]}, target="iree")
    found = opspec.isolate(spec, tmp_path / "out")
    assert found.spec.get("op", "call") == "jnp.fft.rfft(x)" and shapes(found) == [[4, 100]]
    assert shapes(opspec.minimize(tmp_path / "out" / "spec.yaml", tmp_path / "small")) == [[3]]
