import pytest

import opspec
from helpers import SPECS, cli, compiler, need, write_spec
from opspec.trial.toolchain import cache_folder


def test_the_pass_that_changes_a_division_is_found(tmp_path):
    explained = opspec.explain(SPECS / "xla_divide_exact.yaml", tmp_path)
    assert explained.cured_without_passes == ["algsimp"]


def test_a_misspelt_pass_is_refused(tmp_path):
    done = cli("explain", SPECS / "xla_divide_exact.yaml", "--out", tmp_path, "--disable", "algsmp")
    assert (done.returncode, "did you mean 'algsimp'" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("name", "failing"),
    [
        ("jax_sharded_pad", "spmd-partitioning"),
        ("iree_rfft", "ConvertStableHloToLinalgExt"),
        ("torq_matmul_long_k", "SizeSliceCodeSections"),
        ("tt_conv_transpose3d", "convert-stablehlo-to-ttir"),
    ],
)
def test_the_failing_pass_is_named(tmp_path, name, failing):
    need(name.partition("_")[0])
    explained = opspec.explain(SPECS / f"{name}.yaml", tmp_path)
    assert explained.failing_pass == failing
    assert explained.dumps == len([path for path in (tmp_path / "passes").rglob("*") if path.is_file()]) > 0


def test_a_gelu_gets_its_mlir_passes_and_llvm_ir(tmp_path):
    opspec.explain(write_spec(tmp_path, op="jax.nn.gelu(x)", expect="pass"), tmp_path / "out")
    files = list((tmp_path / "out" / "passes").iterdir())
    assert any("IR Dump" in path.read_text(errors="replace") for path in files)
    assert any(path.suffix == ".ll" for path in files)


def test_torq_dumps_its_buffers(tmp_path):
    need("torq")
    opspec.explain(
        write_spec(tmp_path, op="x + x", inputs={"x": "8x16xbf16"}, target="torq"), tmp_path / "out"
    )
    assert list((tmp_path / "out" / "passes" / "buffers").rglob("*.npy"))


def test_the_option_that_matters(tmp_path):
    target = compiler(tmp_path, "x[1] == 100 and '--fast' in sys.argv and fail('too fast')")
    spec = write_spec(tmp_path, target=target, compile={"options": {"fast": True, "loud": True}})
    assert opspec.explain(spec, tmp_path / "out").cured_without_options == ["fast"]


def test_pytorchs_bisector_names_the_lowering(tmp_path):
    op = "x.contiguous().view(torch.uint8)"
    inputs = {"x": {"shape": [20, 12], "layout": "transposed"}}
    spec = write_spec(tmp_path, framework="torch", op=op, inputs=inputs, target="inductor")
    found = opspec.explain(spec, tmp_path / "out")
    assert (found.backend, found.subsystem, found.lowering, found.errors) == (
        "inductor",
        "lowerings",
        "clone",
        [],
    )
    assert "lowerings of inductor, at clone" in (tmp_path / "out" / "report.md").read_text()


def test_the_jax_that_tt_xla_pins(tmp_path):
    need("tt")
    spec, python = write_spec(tmp_path, expect="pass"), cache_folder("tt") / "bin" / "python"
    found = opspec.explain(spec, tmp_path / "out", python=python)
    assert found.dumps and not found.errors


def test_an_error_in_dumping_is_told(tmp_path, monkeypatch):
    monkeypatch.setattr("opspec.backends.xla.explain._DUMPS", {"xla_dump_of_a_later_release": True})
    (error,) = opspec.explain(write_spec(tmp_path, expect="pass"), tmp_path / "out").errors
    assert "xla_dump_of_a_later_release" in error
    assert error in (tmp_path / "out" / "report.md").read_text()
