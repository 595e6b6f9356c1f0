import re
from dataclasses import replace

import pytest
from helpers import ROOT, SPECS, cli, need

import opspec
from opspec.case.model import bind
from opspec.jobs import tenstorrent
from opspec.jobs.lab import Lab
from opspec.render.targets import tt
from opspec.verdict.observation import observe


def test_the_real_verifier_accepts_the_ttir():
    """Handed TTIR, the plugin verifies it first; only then does it find that it is not StableHLO."""
    need("tt")
    names = ("tt_unet_conv", "tt_group_norm", "tt_group_norm_in_unet")
    texts = [(ROOT / "generated" / name / "minimal.mlir").read_text() for name in names]
    case = bind(opspec.load(SPECS / "tt_unet_conv.yaml"))
    with Lab() as lab:

        def rejected(text):
            script = tt.stand_in(case, text, [], "compile-only", tenstorrent.site(lab, case).python)
            script = replace(
                script, blocks=[block.replace("(mlir,", "(mlir.encode(),") for block in script.blocks]
            )
            seen = observe(script, lab.trial(script, {}, "tt", 120))
            return "Failed to create VHLO module" in seen.log

        assert [rejected(text) for text in texts] == [False] * 3
        assert rejected(texts[0].replace("groups = 1 ", "groups = 7 "))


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
