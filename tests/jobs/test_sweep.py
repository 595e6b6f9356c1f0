import json
import subprocess
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

import opspec
from helpers import OPSPEC, ROOT, calls, cli, cli_json, compiler, need, write_spec

MODELS = ROOT / "tests" / "data" / "models"


def failing(swept):
    return {row.name: row for row in swept.rows if row.outcome == "fails"}


def test_all_three_failures_of_a_model_on_torch_xla(tmp_path):
    swept = opspec.sweep(MODELS / "tracker.yaml", out=tmp_path)
    rows = failing(swept)
    kinds = {name: row.result.failure.kind for name, row in rows.items()}
    assert kinds == {"F.interpolate": "values", "Subscript": "exception", "torch.cummax": "signal"}
    assert all(row.finding.confirmed and (row.out / "repro.py").is_file() for row in rows.values())
    conv = next(row.to_json() for row in swept.rows if row.name == "F.conv2d")
    assert (conv["count"], conv["module_path"], conv["source"], conv["out"]) == (
        12,
        "blocks.0.0",
        "nets.py:34",
        None,
    )
    assert swept.exit_code == 1 and swept.counts["passes"] == len(swept.rows) - 3


def test_both_failures_of_a_model_on_tt_and_a_row_for_each_op_of_mixtral(tmp_path):
    need("tt")
    swept = opspec.sweep(MODELS / "video_decoder.yaml", MODELS / "mixtral.yaml", out=tmp_path)
    decoder = {name: row for name, row in failing(swept).items() if "video" in row.uses[0].model}
    assert sorted(decoder) == ["F.conv_transpose3d", "torch.cummax"]
    assert all(row.finding.confirmed for row in decoder.values())
    outcomes = {row.name: row.outcome for row in swept.rows}
    assert outcomes["F.adaptive_avg_pool2d"] == outcomes["F.embedding"] == outcomes["F.silu"] == "compiles"
    assert sum("mixtral" in row.uses[0].model for row in swept.rows) > 40


def test_shared_ops_one_folder_for_one_failure_and_the_outputs(tmp_path):
    target = compiler(tmp_path, "'stablehlo.sine' in text and fail('no <b>sine')")
    write_spec(tmp_path / "m", "a", op="jnp.sin(jnp.exp(jnp.exp(x)))", target=target)
    write_spec(tmp_path / "m", "b", op="jnp.sin(jnp.exp(x)[0])", target=target)
    words = ["sweep", tmp_path / "m", "--out", tmp_path / "out"]
    code, rows = cli_json(*words, "--junit", tmp_path / "rows.xml")
    assert code == 1
    assert [(row["op"], row["count"], row["status"]) for row in rows] == [
        ("jnp.exp(x)", 3, "passes"),
        ("jnp.sin(x)", 1, "fails"),
        ("x[0]", 1, "passes"),
        ("jnp.sin(x)", 1, "fails"),
    ]
    assert rows[1]["out"] == rows[3]["out"] and Path(rows[1]["out"], "report.md").is_file()
    assert ElementTree.parse(tmp_path / "rows.xml").getroot()[0].get("failures") == "2"
    page = (tmp_path / "out" / "report.html").read_text()
    assert "no &lt;b&gt;sine" in page and "<b>" not in page
    compiler(tmp_path, "")
    assert cli(*words[:-1], tmp_path / "new").returncode == 0
    code, changes = cli_json("compare", tmp_path / "out", tmp_path / "new")
    assert (code, [change["after"] for change in changes]) == (1, ["fixed", "fixed"])


def test_ops_that_fail_only_together_get_a_row(tmp_path):
    target = compiler(tmp_path, "'stablehlo.sine' in text and 'stablehlo.cosine' in text and fail('fused')")
    swept = opspec.sweep(
        write_spec(tmp_path, op="jnp.exp(jnp.cos(jnp.sin(x + 1)))", target=target), out=tmp_path / "out"
    )
    assert [row.code for row in failing(swept).values()] == ["jnp.cos(jnp.sin(x))"]


def test_a_folder_of_mlir(tmp_path):
    (tmp_path / "dumps").mkdir()
    for name, op in (("a", "sine"), ("b", "cosine")):
        body = f"%0 = stablehlo.tanh %x : tensor<4xf32>\n%1 = stablehlo.{op} %0 : tensor<4xf32>\nreturn %1 : tensor<4xf32>"
        (tmp_path / "dumps" / f"{name}.mlir").write_text(
            f"func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {{\n{body}\n}}"
        )
    target = compiler(tmp_path, "'stablehlo.cosine' in text and fail('no cosine')")
    swept = opspec.sweep(tmp_path / "dumps", out=tmp_path / "out", set={"target": target})
    assert [(row.name, len(row.uses), row.outcome) for row in swept.rows] == [
        ("stablehlo.tanh", 2, "passes"),
        ("stablehlo.sine", 1, "passes"),
        ("stablehlo.cosine", 1, "fails"),
    ]


def test_a_script_that_compiles_nothing_is_swept_for_the_target_that_is_set(tmp_path):
    (tmp_path / "m.py").write_text(
        "import torch\ntorch.nn.Sequential(torch.nn.Linear(3, 4), torch.nn.Tanh())(torch.ones(2, 3))\n"
    )
    target = compiler(tmp_path, "'tanh' in text and fail('no tanh')")
    swept = opspec.sweep([sys.executable, tmp_path / "m.py"], out=tmp_path / "out", set={"target": target})
    assert [(row.uses[0].origin.module_path, row.outcome) for row in swept.rows] == [
        ("0", "passes"),
        ("1", "fails"),
    ]


def test_a_killed_sweep_goes_on_where_it_was(tmp_path):
    gate = tmp_path / "gate"
    target = compiler(tmp_path, f"while x == [5] and not os.path.exists({str(gate)!r}): time.sleep(0.05)")
    spec = write_spec(tmp_path, op="x[:7][:6][:5][:4]", inputs={"x": [8]}, target=target)
    words = ["sweep", spec, "--out", tmp_path / "out", "-j1", "--ops-only"]
    with subprocess.Popen([*OPSPEC, *words]) as process:
        while [[5]] not in calls(tmp_path):
            assert process.poll() is None
            time.sleep(0.05)
        process.kill()
    gate.touch()
    assert cli(*words).returncode == 0
    assert calls(tmp_path) == [[[8]], [[7]], [[6]], [[5]], [[5]]]
    assert len([json.loads(line) for line in (tmp_path / "out" / "ops.jsonl").open()]) == 4
