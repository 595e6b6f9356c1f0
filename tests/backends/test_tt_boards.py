"""Boards other than the default, and meshes, without a card."""

import re

import pytest

import opspec
from helpers import need, shapes, write_spec
from opspec.backends.tt.logs import CUES

SPLIT = {
    "x": {"shape": [32, 256], "sharding": [None, "d"]},
    "w": {"shape": [256, 32], "sharding": ["d", None]},
}


def ttnn(tmp_path, **keys):
    need("tt")
    (result,) = opspec.generate(write_spec(tmp_path, target="tt", **keys), out=tmp_path / "out", stage="ttnn")
    return (result.out / "minimal.mlir").read_text()


@pytest.mark.parametrize(("board", "chips", "framework"), [("t3k", 8, "torch"), ("n300", 2, "jax")])
def test_a_sharded_matmul_has_its_collective(tmp_path, board, chips, framework):
    text = ttnn(
        tmp_path, framework=framework, op="x @ w", inputs=SPLIT, mesh={"d": chips}, compile={"board": board}
    )
    assert text.startswith("// TTNN") and "arch = <wormhole_b0>" in text
    assert re.search(r"ttnn\.(all_reduce|reduce_scatter)", text) and f"tensor<32x{256 // chips}x" in text


def test_torch_code_may_shard_its_own_tensors(tmp_path):
    call = 'y = x.sin()\nspmd.mark_sharding(y, mesh, (None, "d"))\ny @ w'
    inputs = SPLIT | {"x": [32, 256]}
    imports = ["import torch_xla.distributed.spmd as spmd"]
    keys = {"mesh": {"d": 2}, "compile": {"board": "n300"}, "imports": imports}
    assert "ttnn.all_reduce" in ttnn(tmp_path, framework="torch", op=call, inputs=inputs, **keys)


def test_a_kernel_that_the_mock_cannot_build_is_no_finding(tmp_path):
    need("tt")
    keys = {"op": "x.astype(jnp.bfloat16)", "inputs": {"x": [32, 32]}, "compile": {"board": "n300"}}
    result = opspec.run(write_spec(tmp_path, target="tt", **keys))
    assert (result.verdict, result.failure) == ("inconclusive", None)
    assert "could not build a kernel" in result.reason


def test_a_mesh_larger_than_the_board_is_no_finding(tmp_path):
    need("tt")
    result = opspec.run(write_spec(tmp_path, op="x @ w", inputs=SPLIT, mesh={"d": 4}, target="tt"))
    assert result.verdict == "inconclusive" and "set compile.board to t3k" in result.reason


def test_wormhole_runs_out_of_its_own_memory_and_the_case_is_minimised(tmp_path):
    need("tt")
    keys = {"op": "x + x", "inputs": {"x": [9000000, 1, 1]}, "compile": {"board": "n150"}}
    spec = write_spec(tmp_path, target="tt", expect={"error": "DRAM buffer across 12 banks"}, **keys)
    finding = opspec.minimize(spec, tmp_path / "out", budget=12)
    assert finding.confirmed and "across 12 banks" in finding.result.failure.text
    assert shapes(finding)[0][0] < 9000000
    report = (tmp_path / "out" / "report.md").read_text()
    for text in (report, finding.result.failure.text):
        assert not re.search("Closing devices|Cluster destructor|JIT cache", text)


@pytest.mark.parametrize(
    ("line", "board"),
    [
        ("runner: tt-ubuntu-2204-n150-stable", "n150"),
        ("Loading system descriptor from path: /mock/p150_11x10.ttsys", "p150"),
        ("board_type: n300, on a T3000", "t3k"),
        ("[{arch = <wormhole_b0>, grid = 8x8, coord", "n150"),
        ("[{arch = <wormhole_b0>, grid = 7x8, coord", "n300"),
        ('arch = <wormhole_b0> ttcore.meshes<[<"mesh" = 2x4>]>', "t3k"),
        ('arch = <blackhole> ttcore.meshes<[<"mesh" = 1x2>]>', "p300"),
        ("Not enough space to allocate 8 B DRAM buffer across 12 banks", "n150"),
        ("Not enough space to allocate 8 B L1 buffer across 56 banks", "n300"),
        ("TT_FATAL in tensor<1x150xbf16> of layer_n1500", None),
    ],
)
def test_the_board_is_read_from_a_log(line, board):
    assert CUES.settings(line, "torch").compile.get("board") == board
