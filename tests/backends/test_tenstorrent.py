import os
import re
import subprocess
import sys
from dataclasses import replace

import pytest

import opspec
from helpers import ROOT, SPECS, cli, need, write_spec
from opspec.backends.tt import boards, mock, outcomes
from opspec.backends.tt.site import site
from opspec.core.case import bind
from opspec.core.errors import Unavailable
from opspec.core.stage import Stage
from opspec.trial.lab import Lab, Settings
from opspec.trial.toolchain import cache_folder
from opspec.trial.worker import Outcome


def test_the_real_verifier_accepts_the_ttir(tmp_path):
    need("tt")
    names = ("tt_unet_conv", "tt_group_norm", "tt_group_norm_in_unet")
    paths = [ROOT / "generated" / name / "minimal.mlir" for name in names]
    (tmp_path / "wrong.mlir").write_text(paths[0].read_text().replace("groups = 1 ", "groups = 7 "))
    (tmp_path / "card.yaml").write_text(boards.descriptor(boards.BOARDS["p150"]))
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


def test_the_script_finds_its_plugin_and_ignores_the_settings_of_real_cards(tmp_path):
    need("tt")
    other = tmp_path / "site" / "jax_plugins" / "someone_elses"
    other.mkdir(parents=True)
    (other / "__init__.py").write_text("def initialize():\n    pass\n")
    script = mock.opening(bind(opspec.load(write_spec(tmp_path, target="tt"))), None)
    script.add("print(devices)")
    (tmp_path / "repro.py").write_text(script.text)
    env = os.environ | {"TT_VISIBLE_DEVICES": "1", "PYTHONPATH": str(tmp_path / "site")}
    done = subprocess.run([sys.executable, "repro.py"], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert "TTDevice(id=0, arch=Blackhole)" in done.stdout, done.stderr


def test_a_clusters_client_needs_no_plugin(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "empty"))
    case = bind(opspec.load(write_spec(tmp_path, target="tt")))
    with Lab() as lab:
        with pytest.raises(Unavailable):
            site(lab, case)
        lab.settings = Settings(cluster="tcp://127.0.0.1:1")  # only the setting is read; nothing connects
        assert site(lab, case).mode == "card"
        assert site(lab, replace(case, device="mock")).mode == "mock"


def test_the_message_of_a_stuck_card_is_known():
    message = (
        "TT_THROW: Device 0: Timed out while waiting for active ethernet core (x=25,y=17) to become active"
    )
    assert re.search(mock.CARD.stuck, message)


def test_what_the_plugin_prints_as_it_closes_is_dropped():
    before = (
        "2026-01-04 15:44:07.766 | info     |           Metal | Enabling program cache (mesh_device.cpp:1)\n"
    )
    error = "Traceback (most recent call last):\nRuntimeError: no room\nin L1\n"
    fatal = "2026-01-04 15:44:07.900 | critical |          Always | TT_FATAL: still busy (assert.hpp:104)\n"
    closing = (
        "2026-01-04 15:44:07.916 | info     |             UMD | Closing devices in cluster (cluster.cpp:2)\n"
    )
    outcome = Outcome(1, before + error + closing + fatal + closing, Stage.RUN, 0)
    assert outcomes.without_teardown(outcome).output == before + error + fatal


def test_a_mock_that_does_not_start_is_no_finding(tmp_path):
    need("tt")
    env = {"TT_COMPILE_ONLY_SYSTEM_DESC": str(tmp_path / "missing.ttsys")}
    assert opspec.run(write_spec(tmp_path, target="tt", compile={"env": env})).verdict == "unavailable"


def test_each_call_is_compiled(tmp_path):
    need("tt")
    op = "x.cummax(0).values if len(x) == 3 else x + 1"
    keys = {"inputs": {"x": ["N"]}, "dims": {"N": 2}, "calls": [{"N": 2}, {"N": 3}]}
    spec = write_spec(
        tmp_path, framework="torch", op=op, target="tt", compile={"device": "compile-only"}, **keys
    )
    assert "reduce_window" in opspec.run(spec).failure.text
