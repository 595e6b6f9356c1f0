import pytest

import opspec
from helpers import cli, cli_json, compiler, write_spec

TEXT = "framework: torch\nop: x + N\ndims: {N: 3}\ninputs: {x: [8, N]}\nexpect: pass\n"


@pytest.mark.parametrize(
    ("given", "written"),
    [
        (["target=inductor"], "target: inductor"),
        (["seed=1", "seed=2"], "seed: 2"),
        (["compile.mode=lazy", "compile.timeout=1e3"], "compile: {mode: lazy, timeout: 1e3}"),
        (["compile.options.cpp.simdlen=256"], "compile: {options: {cpp.simdlen: 256}}"),
        (["compile.env.LEVEL=01", "compile.env.FLAGS=--a=b"], "compile: {env: {LEVEL: 01, FLAGS: --a=b}}"),
        (["reference=x[:, :1] + {1: 2}[1]  # why"], "reference: x[:, :1] + {1: 2}[1]  # why"),
        (["reference=y = x\ny + 1"], "reference: |\n  y = x\n  y + 1"),
        ({"grad": True, "tolerance": {"atol": 1e-7}}, "grad: yes\ntolerance: {atol: 1e-7}"),
    ],
)
def test_a_value_is_read_as_in_a_file(given, written):
    assert opspec.parse(TEXT, set=given).data == opspec.parse(TEXT + written).data


def test_keys_reach_into_short_forms_and_a_spec_in_memory_stays_as_it_is():
    spec, changes = opspec.parse(TEXT), ["inputs.x.dtype=bf16", "inputs.x.shape.0=2", "dims.N=5"]
    edited = opspec.parse(TEXT.replace("[8, N]", "{shape: [2, N], dtype: bfloat16}").replace("3", "5"))
    assert opspec.script(spec, set=changes) == opspec.script(edited) != opspec.script(spec)
    assert opspec.parse(TEXT, set=["expect.error=a: b"]).data["expect"] == {"error": "a: b"}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("compile.mod=lazy", "unknown key 'mod'; did you mean 'mode'"),
        ("seed=many", "expected a whole number"),
        ("op=y + 1", "unknown name 'y'"),
        ("target=indutor", "did you mean 'inductor'"),
        ("compile.board=n150", "has no boards"),
        ("inputs.x=[1,", "not YAML"),
        ("target", "KEY=VALUE"),
        ("a..b=1", "is no key"),
    ],
)
def test_the_result_is_checked_as_any_spec_is(given, message):
    with pytest.raises(opspec.SpecError, match=message):
        opspec.script(opspec.parse(TEXT), set=[given])


def test_a_gap_in_a_file_can_be_filled(tmp_path):
    spec = write_spec(tmp_path, target="?")
    assert opspec.validate(spec) and not opspec.validate(spec, set={"target": "xla"})


def test_the_commands_take_it(tmp_path):
    spec = write_spec(tmp_path, target=compiler(tmp_path, "x == [3] and fail('three')"))
    assert cli_json("run", spec, "--set", "inputs.x=[3]")[1][0]["verdict"] == "reproduced"
    for command in ("validate", "generate", "run", "fuzz"):
        done = cli(command, spec, "--set", "sed=1", cwd=tmp_path)
        assert (done.returncode, "did you mean 'seed'" in done.stdout + done.stderr) == (2, True), command
    for op in ("x + 2", "x + 3"):
        (result,) = opspec.generate(spec, out=tmp_path / "out", set={"op": op})
        assert op in (result.out / "repro.py").read_text()
