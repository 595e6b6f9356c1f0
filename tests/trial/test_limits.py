"""Whatever a trial does, it ends in a verdict."""

import subprocess
import sys

import pytest

import opspec
from helpers import SPECS, cli, cli_json, compiler, need, write_spec
from opspec.experiment.experiment import Experiment
from opspec.trial.lab import Lab

FLOOD = """
if x != [32, 32]:
    for n in range(60):
        print("warning: a long line of no interest\\n" * 20_000, file=sys.stderr)
        if n == 30:
            print("error: the needle", file=sys.stderr)
    sys.exit(1)
"""


@pytest.mark.parametrize(
    ("bug", "keys", "verdict"),
    [
        ("x[1] == 100 and die('SIGSEGV')", {"expect": {"signal": "SIGSEGV"}}, "reproduced"),
        ("x[1] > 20 and die('SIGSEGV')", {"expect": {"signal": "SIGSEGV"}}, "reproduced"),
        ("x[0] < 9 and die('SIGSEGV')", {"expect": {"signal": "SIGSEGV"}}, "reproduced"),
        ("x[1] == 100 and die('SIGABRT')", {"expect": {"signal": "SIGSEGV"}}, "different"),
        ("x[1] == 100 and die('SIGKILL')", {}, "inconclusive"),
        (
            "x[1] == 100 and time.sleep(99)",
            {"expect": {"timeout": True}, "compile": {"timeout": 1}},
            "reproduced",
        ),
        ("time.sleep(2.5)", {"expect": {"timeout": True}, "compile": {"timeout": 2}}, "passed"),
        (FLOOD, {"expect": {"error": "the needle"}}, "reproduced"),
        ("x[1] == 100 and fail('new')", {"expect": "pass"}, "different"),
        ("fail('no licence')", {}, "unavailable"),
        ("die('SIGSEGV')", {"expect": {"signal": "SIGSEGV"}}, "unavailable"),
        ("fail('any')", {"op": "x @ x"}, "invalid"),
        ("", {"op": "no_such_package.f(x)"}, "unavailable"),
    ],
    ids=lambda value: str(value).strip()[:24],
)
def test_verdicts(tmp_path, bug, keys, verdict):
    result = opspec.run(write_spec(tmp_path, target=compiler(tmp_path, bug), **keys))
    assert result.verdict == verdict, result
    assert len(result.log) < 5 << 20


def test_running_out_of_memory_is_no_bug(tmp_path):
    hog = compiler(tmp_path, "kept = [bytearray(b'x') * 10**7 for _ in range(300)]\ntime.sleep(30)")
    specs = [
        write_spec(tmp_path, "hog", target=hog),
        write_spec(tmp_path, "huge", inputs={"x": [10**6, 10**6]}),
    ]
    code, results = cli_json("run", *specs, "--memory", "500M")
    assert (code, [result["verdict"] for result in results]) == (3, ["inconclusive"] * 2)
    assert all("memory limit" in result["reason"] for result in results)


@pytest.mark.parametrize(
    ("keys", "verdict", "words"),
    [
        ({"op": "torch.unique(x)", "target": "inductor"}, "inconclusive", "did not reach the compiler"),
        ({"op": "torch.median(x)", "compile": {"mode": "lazy"}}, "inconclusive", "on the CPU instead"),
        ({"op": "F.dropout(x)", "compile": {"mode": "lazy"}}, "inconclusive", "other values on each run"),
        ({"op": "x @ torch.ones(100, 2)", "compile": {"mode": "lazy"}}, "invalid", "device=x.device"),
        ({"op": "x @ x", "compile": {"mode": "lazy"}}, "invalid", "cannot be multiplied"),
        ({"op": "x.shape[0]", "compile": {"mode": "lazy"}}, "invalid", "returns no tensor"),
        ({"op": "x.cumsum(0).cpu()", "target": "iree"}, "inconclusive", "must return tensors"),
        ({"framework": "jax", "op": "None", "target": {"command": "cat"}}, "invalid", "returns no tensor"),
        ({"op": "x @ x", "target": "eager"}, "invalid", "the reference rejects"),
        ({"framework": "jax", "op": "x[x > 0]"}, "inconclusive", "did not reach the compiler"),
        ({"framework": "jax", "compile": {"device": "tpu"}}, "unavailable", "compile.device"),
        ({"framework": "jax", "compile": {"options": {"xla_no_such": 1}}}, "unavailable", "compile.options"),
        ({"framework": "jax", "target": {"command": "no-such-opt {mlir}"}}, "unavailable", "no program"),
    ],
    ids=str,
)
def test_what_says_nothing_of_the_target(tmp_path, keys, verdict, words):
    need(keys.get("target"))
    result = opspec.run(write_spec(tmp_path, **{"framework": "torch"} | keys))
    assert (result.verdict, words in result.reason) == (verdict, True), result


@pytest.mark.parametrize("framework", ["torch", "jax"])
@pytest.mark.parametrize(
    "keys",
    [
        {"target": "iree", "dtype": "complex64"},
        {"target": "iree", "dtype": "float8_e4m3fn"},
        {"target": "iree", "inputs": {"x": [0, 4]}},
        {"target": "xla", "dtype": "float8_e5m2"},
        {"target": "xla", "op": "x + x, 3"},
        {"target": "tt", "op": "y, x + x", "inputs": {"x": [4], "y": [3]}, "compile": {"device": "compile-only"}},
    ],
    ids=str,
)  # fmt: skip
def test_unusual_inputs_and_results_are_no_finding(tmp_path, framework, keys):
    need(keys["target"])
    result = opspec.run(
        write_spec(tmp_path, **{"framework": framework, "op": "x + x", "expect": "pass"} | keys)
    )
    assert result.verdict == "passed", result


def test_an_interpreter_without_the_framework_gets_the_cure(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    code, (result,) = cli_json("run", write_spec(tmp_path), "--python", tmp_path / "bare")
    assert (code, result["verdict"]) == (2, "unavailable")
    assert "pip install jax" in result["reason"]
    assert "--python" in cli("run", write_spec(tmp_path), "--python", tmp_path / "none").stdout


def test_the_50th_trial_in_a_worker_gives_the_verdict_of_a_new_process():
    """Left alone, torch.compile would run eagerly from the ninth shape, and the bug would be gone."""
    spec = opspec.load(SPECS / "xla_cummax_ret_check.yaml").edit({("compile", "mode"): "compile"})
    with Lab() as lab:
        experiment = Experiment(lab, spec)
        for n in range(1, 50):
            assert experiment.observe(spec.edit({("inputs", "x", "shape"): [n, 8]})).clean
        last = spec.edit({("inputs", "x", "shape"): [1, 17]})
        warm, new = experiment.observe(last), experiment.observe(last, plain=True)
    assert warm.finding.identity == new.finding.identity
    assert "shape doesn't match" in warm.finding.signature


def test_a_jax_trial_shares_the_references_compilation_only_with_the_same_options(tmp_path):
    def compilations(name, options):
        settings = {"env": {"XLA_FLAGS": f"--xla_dump_to={tmp_path / name}"}, "options": options}
        spec = opspec.load(write_spec(tmp_path, op="lax.tanh(x)", compile=settings))
        with Lab() as lab:
            assert Experiment(lab, spec).observe(spec).clean
        return len(list((tmp_path / name).glob("*before_optimizations.txt")))

    assert compilations("same", {}) == 1
    assert compilations("other", {"xla_cpu_enable_fast_math": True}) == 2


def test_a_large_call_that_only_the_cpu_rejects_is_invalid_on_eager(tmp_path):
    """On shapes alone, torch takes this weight of rank 6 and promises a huge result."""
    op, inputs = "F.conv_transpose3d(x, w, stride=2)", {"x": [1, 2048, 5, 2], "w": [2, 1, 1, 8192, 3, 1]}
    result = opspec.run(write_spec(tmp_path, framework="torch", op=op, inputs=inputs, target="eager"))
    assert (result.verdict, "expected stride" in result.reason) == ("invalid", True)
