"""The corpus on the real compilers."""

import shutil
import subprocess
import sys

import pytest

import opspec
from helpers import SPECS, cli_json, need, shapes
from opspec.core.case import bind

SMALLEST = {
    "inductor_bilinear_small": 2,
    "inductor_conv1d_mono": 4,
    "iree_rfft": 3,
    "iree_top_k": 8193,
    "jax_sharded_pad": 4,
    "torq_matmul_long_k": 131074,
    "torq_sum_wrong": 128000,
    "tt_conv_transpose3d": 4,
    "tt_tile_padding_oom": 4200000,
    "xla_bilinear_odd": 6,
    "xla_cummax_ret_check": 17,
    "xla_cummax_segfault": 272,
    "xla_cumsum_mask": 1,
    "xla_max_pool_ceil": 4,
    "xla_nearest_bf16": 131,
    "xla_roll_empty": 0,
    "xla_slice_window": 1,
}
EXACTLY = {"xla_cummax_segfault": [[272]], "xla_roll_empty": [[0]]}
ENDING_ALONE = {"jax_sharded_pad": (-6, "Check failed"), "tt_conv_transpose3d": (1, "'ttir.conv3d' op")}


def run_without_opspec(script, folder):
    folder.mkdir()
    (folder / "opspec.py").write_text("raise ImportError('opspec is not installed here')")
    shutil.copy(script, folder)
    return subprocess.run([sys.executable, script.name], cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize("name", SMALLEST)
def test_minimize_matches_the_smallest_known_case(tmp_path, name):
    spec = opspec.load(SPECS / f"{name}.yaml")
    need(bind(spec).target)
    # The other tests leave no core idle, so only cheap trials are run ahead of need.
    found = opspec.minimize(spec, tmp_path, jobs=2 if name.startswith("xla") else 1)
    assert found.confirmed and found.elements <= SMALLEST[name]
    assert shapes(found) == EXACTLY.get(name, shapes(found))
    assert {"spec.yaml", "repro.py", "minimal.mlir", "minimal.log", "report.md"} <= {
        p.name for p in tmp_path.iterdir()
    }
    assert opspec.load(tmp_path / "spec.yaml").shapes == found.spec.shapes
    assert (tmp_path / "repro_card.py").exists() == name.startswith("tt_")
    if name in ENDING_ALONE:
        status, words = ENDING_ALONE[name]
        done = run_without_opspec(tmp_path / "repro.py", tmp_path / "elsewhere")
        assert (done.returncode, words in done.stderr) == (status, True)


@pytest.mark.parametrize("target", ["xla", "inductor", "eager", "command", "tt", "iree", "torq"])
def test_the_rest_of_the_corpus_gets_its_verdicts(target, monkeypatch):
    need(target)
    monkeypatch.setenv("OPSPEC_TT_DEVICE", "compile-only")  # the mock builds kernels for most of a minute
    paths = [path for path in sorted(SPECS.rglob("*.yaml")) if path.stem not in SMALLEST]
    code, results = cli_json("run", *paths, "--target", target, "-j1")
    assert code == 0, [result for result in results if result["verdict"] not in ("passed", "reproduced")]
    assert all(result["ran_on"].startswith(target) for result in results)


def test_a_near_miss(tmp_path):
    spec = opspec.load(SPECS / "xla_cummax_ret_check.yaml").edit({("inputs", "x", "shape"): [8, 16]})
    assert shapes(opspec.minimize(spec, tmp_path)) == [[17]]


def test_fuzzing_tells_two_bugs_apart(tmp_path):
    spec = opspec.load(SPECS / "xla_cummax_ret_check.yaml")
    spec = spec.edit({("inputs", "x", "shape"): [8, 16], ("expect",): "pass"})
    campaign = opspec.fuzz([spec], tmp_path, budget=100)
    assert sorted(map(shapes, campaign.findings)) == [[[17]], [[272]]]
    assert campaign.exit_code == 1
    assert [opspec.run(finding.out / "spec.yaml").verdict for finding in campaign.findings] == [
        "reproduced"
    ] * 2


def test_fuzzing_healthy_ops_reports_no_rounding_noise(tmp_path):
    ops = ["x.sum(-1)", "F.gelu(x)", "F.layer_norm(x, x.shape[-1:])", "x @ x.T", "x.softmax(-1)"]
    text = "framework: torch\ncompile: {{mode: lazy}}\nop: {}\ninputs: {{x: 8x64x{}}}\nexpect: pass"
    specs = [opspec.parse(text.format(op, dtype)) for op in ops for dtype in ("f32", "bf16")]
    campaign = opspec.fuzz(specs, tmp_path, budget=60)
    assert not [finding for finding in campaign.findings if finding.result.failure.kind == "values"]
    assert campaign.counts["passed"] >= 0.9 * campaign.counts.total()
