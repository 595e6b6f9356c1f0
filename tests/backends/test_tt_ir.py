"""tt-xla's dumps and tt-mlir's files as the op."""

import re
import sys

import pytest

import opspec
from helpers import cli_json, need, write_spec

LEGALIZE = "failed to legalize operation 'stablehlo.reduce_window'"
# As tt-mlir's own tests are written: several functions, no wrapper, and an op that is not in generic form.
CASES = """
func.func @first(%a: tensor<4x8xbf16>) -> tensor<4x8xbf16> {
  %0 = ttir.empty() : tensor<4x8xbf16>
  %1 = "ttir.exp"(%a, %0) : (tensor<4x8xbf16>, tensor<4x8xbf16>) -> tensor<4x8xbf16>
  return %1 : tensor<4x8xbf16>
}
func.func @second(%a: tensor<4x8xsi32>) -> tensor<4x8xsi32> {
  %0 = "ttir.neg"(%a) : (tensor<4x8xsi32>) -> tensor<4x8xsi32> loc("/home/someone/net.py":3:1)
  %1 = "ttir.abs"(%0) : (tensor<4x8xsi32>) -> tensor<4x8xsi32>
  return %1 : tensor<4x8xsi32>
}
"""


@pytest.fixture(scope="module")
def dumps(tmp_path_factory):
    """The plugin's own, by stage, of a model that fails; and `ttir` of one that does not."""
    need("tt")
    found = {}
    for last, expect in (
        ("torch.cummax(op(x), -1).values + 1", {"error": LEGALIZE}),
        ("op(x).neg()", "pass"),
    ):
        folder = tmp_path_factory.mktemp("dumps")
        op = {"constructor": "nn.Sequential(nn.Conv2d(3, 4, 3), nn.ReLU())", "call": last}
        compile_ = {"device": "compile-only", "options": {"export_path": str(folder)}}
        opspec.run(
            write_spec(
                folder,
                framework="torch",
                op=op,
                inputs={"x": [1, 3, 8, 8]},
                target="tt",
                compile=compile_,
                expect=expect,
            )
        )
        found = {path.stem.rpartition("_")[0]: path for path in folder.glob("irs/*.mlir")} | found
    return found


@pytest.fixture
def ttmlir_opt(tmp_path, monkeypatch):
    """No registry has the real one. This one notes its arguments, and fails on ttir.neg."""
    program = tmp_path / "bin" / "ttmlir-opt"
    program.parent.mkdir()
    program.write_text(
        f"#!{sys.executable} -S\nimport sys\nprint(sys.argv[1:])\n"
        "if 'ttir.neg' in open(sys.argv[2]).read():\n"
        "    if '--mlir-print-ir-after-failure' in sys.argv:\n"
        "        print('// -----// IR Dump After Lower Failed (lower-to-ttnn) //----- //')\n"
        "    sys.exit(\"error: failed to legalize operation 'ttir.neg'\")\n"
    )
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(program.parent), prepend=":")
    return program


def of_mlir(folder, mlir, **keys):
    return write_spec(folder, framework="mlir", op={"mlir": str(mlir)}, inputs={}, **{"target": "tt"} | keys)


@pytest.mark.parametrize("stage", ["vhlo", "shlo_frontend", "shlo_compiler"])
def test_a_dump_reduces_to_its_failing_op(dumps, tmp_path, stage):
    spec = of_mlir(tmp_path, dumps[stage], expect={"error": LEGALIZE}, compile={"device": "compile-only"})
    assert opspec.minimize(spec, tmp_path / "out").confirmed
    text = (tmp_path / "out" / "minimal.mlir").read_text()
    assert "stablehlo.reduce_window" in text and not re.search(r"stablehlo\.(convolution|add)\b", text)


@pytest.mark.parametrize("stage", ["vhlo", "shlo_compiler"])
def test_explain_names_the_pass_and_a_dump_keeps_its_parameters(dumps, tmp_path, stage):
    found = opspec.explain(of_mlir(tmp_path, dumps[stage], expect={"error": LEGALIZE}), tmp_path / "out")
    assert found.to_json()["failing_pass"] == "convert-stablehlo-to-ttir"
    (again,) = (tmp_path / "out").rglob("*shlo_frontend.mlir")
    assert re.search(r'argument_type<parameter>[^}]*"0\.weight"', again.read_text())
    assert 'loc("0")' in again.read_text()


def test_ttir_is_cut_to_its_failing_op(dumps, tmp_path, ttmlir_opt):
    for name, text in {"dump": dumps["ttir"].read_text(), "cases": CASES}.items():
        spec = of_mlir(tmp_path / name, text, target={"command": f"{ttmlir_opt} --lower {{mlir}}"})
        assert opspec.minimize(spec, tmp_path / name / "out").confirmed
        left = (tmp_path / name / "out" / "minimal.mlir").read_text()
        assert left.startswith("// TTIR") and re.findall(r'"(ttir\.\w+)"\(', left) == ["ttir.neg"]
    assert '"net.py":3:1' in left and "someone" not in left


def test_on_tt_ttir_goes_to_ttmlir_opt(tmp_path, ttmlir_opt):
    spec = of_mlir(
        tmp_path,
        CASES,
        expect={"error": "failed to legalize operation 'ttir.neg'"},
        compile={"board": "n150", "options": {"optimization_level": 1}},
    )
    code, (result,) = cli_json("run", spec)
    assert (code, result["verdict"], result["ran_on"]) == (0, "reproduced", "tt:ttmlir-opt")
    cli_json("explain", spec, "--out", tmp_path / "out")
    assert "lower-to-ttnn" in "".join(path.read_text() for path in (tmp_path / "out").glob("*.md"))
    assert "mock-system-desc-arch=wormhole_b0 optimization-level=1" in opspec.script(spec)


def test_without_ttmlir_opt_it_says_what_to_do(tmp_path):
    result = opspec.run(of_mlir(tmp_path, CASES))
    assert result.verdict == "unavailable" and "build tt-mlir" in result.reason


@pytest.mark.parametrize(
    ("text", "target", "words"),
    [
        (CASES, "xla", "xla does not take TTIR"),
        (CASES.replace("ttir.", "ttnn."), "tt", "it is TTNN"),
        (CASES.split("}")[1].replace("ttir.", "typo.") + "}", "tt", "typo.neg is not an op"),
    ],
    ids=["elsewhere", "ttnn", "unknown"],
)
def test_other_ir_is_refused(tmp_path, text, target, words):
    code, (result,) = cli_json("run", of_mlir(tmp_path, text, target=target))
    assert code == 2 and words in result["reason"]
