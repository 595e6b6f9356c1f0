import os
import re
import subprocess

import pytest

import opspec
from helpers import ROOT, SPECS, cli, need
from opspec.backends.tt import mock
from opspec.trial.toolchain import cache_folder


def test_the_real_verifier_accepts_the_ttir(tmp_path):
    need("tt")
    names = ("tt_unet_conv", "tt_group_norm", "tt_group_norm_in_unet")
    paths = [ROOT / "generated" / name / "minimal.mlir" for name in names]
    (tmp_path / "wrong.mlir").write_text(paths[0].read_text().replace("groups = 1 ", "groups = 7 "))
    (tmp_path / "card.yaml").write_text(mock.MOCK_CARD.split('"""')[1])
    env = os.environ | dict.fromkeys(("TMPDIR", "TT_METAL_CACHE", "TT_METAL_LOGS_PATH"), str(tmp_path))
    env |= {"TT_METAL_MOCK_CLUSTER_DESC_PATH": str(tmp_path / "card.yaml"), "TT_METAL_INSPECTOR": "0"}
    command = [
        cache_folder("tt") / "bin/python",
        ROOT / "tests/data/verify_ttir.py",
        *paths,
        tmp_path / "wrong.mlir",
    ]
    logs = subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, text=True).stderr.split(
        "FILE\n"
    )
    assert ["Failed to create VHLO module" in log for log in logs[1:]] == [False, False, False, True], logs


def test_parameters_are_marked_and_named():
    text = (ROOT / "generated" / "tt_unet_conv" / "minimal.mlir").read_text()
    assert text.startswith("// TTIR, from jax-tt-plugin")
    assert re.search(
        r'tensor<320x960x3x3xbf16> \{ttcore.argument_type = #ttcore.argument_type<parameter>[^}]*"weight"',
        text,
    )
    assert "ttir.conv2d" in text and ".py" not in text
    before_ttir = (ROOT / "generated" / "tt_conv_transpose3d" / "minimal.mlir").read_text()
    assert re.match("// StableHLO.*before TTIR exists", before_ttir)


@pytest.mark.parametrize("framework", ["torch", "jax"])
def test_ops_of_real_models_give_ttir_or_a_faithful_failure(tmp_path, framework):
    need("tt")
    results = opspec.generate(ROOT / "tests" / "data" / f"model_ops_{framework}.yaml", out=tmp_path)
    firsts = [(result.out / "minimal.mlir").read_text().partition("\n")[0] for result in results]
    assert sum(line.startswith("// TTIR") for line in firsts) >= 29
    assert len(firsts) == 30 and all("TTIR" in line for line in firsts)


def test_options_reach_the_plugin_and_numerics_stay_open(tmp_path):
    need("tt")
    options = f"compile: {{options: {{export_path: {tmp_path}}}}}"
    result = opspec.run(
        opspec.parse(
            f"framework: torch\nop: x + x\ninputs: {{x: [32, 32]}}\ntarget: tt\n{options}\nexpect: {{mismatch: values}}"
        )
    )
    assert (result.verdict, result.ran_on) == ("inconclusive", "tt:mock")
    assert list(tmp_path.glob("irs/ttnn*"))


def test_with_no_plugin_it_is_stablehlo_and_says_how_to_get_ttir(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "empty"))
    spec = SPECS / "tt_tile_padding_oom.yaml"
    assert "opspec setup tt" in cli("generate", spec, "--out", tmp_path).stderr
    assert (tmp_path / spec.stem / "minimal.mlir").read_text().startswith("// StableHLO")
    done = cli("run", spec)
    assert (done.returncode, done.stdout.split()[0]) == (2, "unavailable")
