"""StableHLO from torch, for ops and models that torch_xla alone cannot trace."""

import re
import shutil
import subprocess
import sys

import pytest

import opspec
from helpers import ROOT, cli_json, need, write_spec
from opspec.backends import locations
from opspec.core.origin import Origin

MODELS = ROOT / "tests" / "data" / "models" / "nets.py"
PICKER = """import torch

class Picker(torch.nn.Module):
    def forward(self, x):
        return torch.nonzero(x > 0)
"""
IDS = {"shape": [1, 8], "dtype": "int64", "values": {"integers": {"high": 256}}}
MASK = {"shape": [1, 8], "dtype": "int64", "values": {"constant": 1}}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """One for all, so that the models' libraries are imported once."""
    path = tmp_path_factory.mktemp("models")
    shutil.copy(MODELS, path)
    (path / "picker.py").write_text(PICKER)
    return path


def on_tt(folder, op, inputs, **keys):
    need("tt")
    usual = {"dtype": "bfloat16", "target": "tt", "compile": {"device": "compile-only"}}
    return write_spec(folder, framework="torch", op=op, inputs=inputs, **usual | keys)


def ttir(spec, tmp_path):
    (result,) = opspec.generate(spec, out=tmp_path / "out")
    return (result.out / "minimal.mlir").read_text()


@pytest.mark.parametrize(
    ("model", "call", "inputs"),
    [
        ("llama", "op(input_ids=ids, attention_mask=mask).logits", {"ids": IDS, "mask": MASK}),
        ("mixtral", "op(input_ids=ids, use_cache=False).logits", {"ids": IDS}),
        ("wav2vec2", "op(x, mask).last_hidden_state", {"x": [1, 1600], "mask": MASK | {"shape": [1, 1600]}}),
    ],
)
def test_real_models_compile(folder, model, call, inputs):
    op = {"constructor": f"nets.{model}()", "call": call}
    result = opspec.run(on_tt(folder, op, inputs, expect="pass"))
    assert result.verdict == "passed" and "torch's Core ATen decompositions" in result.reason


def test_a_model_fails_in_the_compiler_and_not_in_the_tracer(folder):
    result = opspec.run(on_tt(folder, {"constructor": "nets.VideoDecoder()"}, {"x": [1, 4, 4, 8, 8]}))
    assert (result.verdict, result.failure.stage) == ("reproduced", "compile")
    assert "'ttir.conv3d' op" in result.failure.text


def test_one_error_hides_another(folder):
    both = {"constructor": "nn.ConvTranspose3d(2, 2, 3, stride=2)", "call": "torch.cummax(op(x), -1).values"}
    assert "'ttir.conv3d' op" in opspec.run(on_tt(folder, both, {"x": [1, 2, 2, 4, 4]})).failure.text
    alone = opspec.run(on_tt(folder, "torch.cummax(x, -1).values", {"x": [2]}))
    assert "failed to legalize operation 'stablehlo.reduce_window'" in alone.failure.text


@pytest.mark.parametrize(
    ("op", "verdict"),
    [
        ("x[:, -9:]", "passed"),  # stock torch_xla rejects it, and tt-xla does not
        ("x * x.max().item()", "passed"),
        ("x @ torch.ones(4, 2, dtype=x.dtype)", "passed"),
        # An op counts also if its result is only read, or only written to an input.
        ("x * x.cummax(0).values.sum().item()", "different"),
        ("x.copy_(x.cummax(0).values)\ny + 1", "different"),
        ("x.cpu().cummax(0).values", "inconclusive"),  # but not if the code runs it on the CPU
        ("torch.median(x)", "inconclusive"),
        ("x @ y[:3]", "invalid"),
    ],
)
def test_only_the_compiler_gives_a_finding(folder, op, verdict):
    result = opspec.run(on_tt(folder, op, {"x": [4, 4], "y": [4, 4]}, expect="pass"))
    assert result.verdict == verdict, result.summary


def test_a_crash_of_the_tracer_is_no_finding(folder):
    result = opspec.run(
        on_tt(folder, "y = x + 1\ntorch.roll(y[:0], 1, 0)", {"x": [4, 4]}, compile={"mode": "lazy"})
    )
    assert result.verdict == "inconclusive" and "aten.roll (`torch.roll(y[:0], 1, 0)`)" in result.reason


@pytest.mark.parametrize("target", ["tt", "iree", {"command": "cat"}], ids=str)
def test_the_op_in_the_way_is_named_with_its_line(folder, target):
    need(target)
    op = {"constructor": "nn.Sequential(nn.ReLU(), picker.Picker())"}
    result = opspec.run(write_spec(folder, framework="torch", op=op, target=target))
    assert result.verdict == "inconclusive"
    assert "aten.nonzero in 1 at picker.py:5" in result.reason


def test_the_traced_graph_computes_what_torch_does(folder):
    """IREE runs it, so a wrong rule or a lost write would show."""
    need("iree")
    call = """
y = x.clone()
y[x[:, :, 0, 0] > 0] = 2
y[0, 1].mul_(3)
halves = x.transpose(1, 3).relu().chunk(2, -1)
ends = torch.tensor([1, 4], dtype=torch.int32)
grouped = torch._grouped_mm(x[0, 0, :4, :4].contiguous(), x[:, 1, :4, :4].contiguous(), offs=ends)
pooled = F.adaptive_avg_pool2d(x, 3)
y, halves[1], grouped, pooled, x.unfold(2, 3, 2), torch.histc(x, 4, -1, 1), x * x.max().item()
""".strip()
    spec = write_spec(
        folder, framework="torch", op=call, inputs={"x": [2, 4, 7, 7]}, target="iree", expect="pass"
    )
    result = opspec.run(spec)
    assert result.verdict == "passed", result.summary


def test_a_script_brings_the_tracer_only_if_it_needs_it(tmp_path):
    texts = {}
    for name, op in {
        "plain": "x + 1",
        "sampled": "F.grid_sample(x, x[..., :2], align_corners=False)",
    }.items():
        keys = {"framework": "torch", "op": op, "inputs": {"x": [1, 2, 3, 3]}, "target": {"command": "cat"}}
        (result,) = opspec.generate(write_spec(tmp_path, name, **keys), out=tmp_path / "out")
        texts[name] = (result.out / "repro.py").read_text()
    assert "Tracer" not in texts["plain"]
    done = subprocess.run([sys.executable, "-I", "-"], input=texts["sampled"], capture_output=True, text=True)
    assert "stablehlo.gather" in done.stdout, done.stderr


def test_tt_xlas_own_decompositions_are_used_where_it_is_installed(tmp_path, monkeypatch):
    package = tmp_path / "site" / "tt_torch" / "backend"
    package.mkdir(parents=True)
    (package / "decompositions.py").write_text(
        "import torch\n\ndef populate_decompositions():\n    return {torch.ops.aten.sin.default: torch.cos}\n"
    )
    monkeypatch.setenv("PYTHONPATH", f"{tmp_path / 'site'}:{ROOT / 'generator'}")
    cli_json(
        "generate", on_tt(tmp_path, "x.sin()", {"x": [4]}), "--out", tmp_path / "out", "--stage", "stablehlo"
    )
    text = (tmp_path / "out" / "spec" / "minimal.mlir").read_text()
    assert "traced with tt-xla's decompositions" in text and ".cosine" in text and ".sine" not in text


def test_a_trace_allocates_nothing(folder, tmp_path):
    text = ttir(
        on_tt(folder, {"constructor": "nn.Linear(500000, 500000)"}, {"x": [500000, 500000]}), tmp_path
    )
    assert text.startswith("// TTIR") and "500000x500000xbf16" in text


def test_ttir_says_where_each_op_comes_from(folder, tmp_path):
    op = {"constructor": "nets.VideoDecoder()", "call": "op.stem(x)"}
    assert re.search(r'loc\("stem\.1', ttir(on_tt(folder, op, {"x": [1, 4, 4, 8, 8]}), tmp_path))
    op = {"constructor": "nets.llama().model", "call": "op.layers[0].mlp(x)"}
    text = ttir(on_tt(folder, op, {"x": [1, 8, 64]}), tmp_path)
    assert '"layers.0.mlp.up_proj' in text and '"transformers/models/llama/modeling_llama.py":' in text
    assert 'loc("/' not in text


@pytest.mark.parametrize(("framework", "space"), [("torch", "torch"), ("jax", "jnp")])
def test_origins_of_the_spec_reach_the_ttir(folder, tmp_path, framework, space):
    need("tt")
    call = f"y = {space}.sin(x)  # in blocks.3 at net.py:12\n{space}.cos(y)"
    origin = {"module_path": "head", "source": "main.py:7"}
    text = ttir(write_spec(folder, framework=framework, op=call, target="tt", origin=origin), tmp_path)
    for expected in ('"net.py":12:0', '"blocks.3"', '"main.py":7:0', '"head"'):
        assert expected in text


def test_a_name_stays_text_in_a_location():
    assert locations.location(Origin('a"b\\', "é.py:3")) == r' loc("a\22b\5C"("\C3\A9.py":3:0))'
