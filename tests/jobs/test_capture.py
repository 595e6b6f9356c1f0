"""`capture` on scripts as users have them."""

import json
import os
import shutil
import signal
import subprocess
import sys
import textwrap
import time

import pytest

import opspec
from helpers import OPSPEC, ROOT, heed_ctrl_c, need
from opspec.core.failure import Kind
from opspec.jobs.capture import captured
from opspec.sources.capture.command import Command

DATA = ROOT / "tests" / "data"
PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
HANG = """
    import jax
    def endless(x):
        return jax.lax.while_loop(lambda x: x > 0, lambda x: x * 1.5, x)
    print(jax.jit(endless)(1.0))
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    for scripts in ("scripts", "capture"):
        shutil.copytree(DATA / scripts, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def script(text, name="script.py"):
    with open(name, "w") as file:
        file.write(textwrap.dedent(text))
    return [sys.executable, name]


def capture(words, *options, **keywords):
    """The finished process, and the record of each spec by its name."""
    command = [*OPSPEC, "capture", "--json", "--out", "out", *options, "--", *words]
    done = subprocess.run(command, capture_output=True, text=True, **keywords)
    records = [json.loads(line) for line in done.stdout.splitlines()]
    return done, {os.path.basename(record["spec"]).removesuffix(".yaml"): record for record in records}


def verdict(name, **changes):
    result = opspec.run(f"out/{name}.yaml", set=changes)
    return result.verdict.value


def code(spec):
    return [line.partition("  #")[0] for line in spec.get("op", "call").splitlines()]


def test_wrong_values_keep_the_data_and_say_so():
    done, records = capture([sys.executable, "jit_overflow.py"])
    assert done.returncode == 0 and "Not equal to tolerance" in done.stderr
    assert list(records) == ["mag"] and records["mag"]["data"] == ["v"]
    assert opspec.load("out/mag.yaml").data["expect"] == {"mismatch": "values"}
    assert verdict("mag") == "reproduced"


def test_a_segfault_is_survived_and_needs_no_values():
    _, records = capture([sys.executable, "lazy_segfault.py"])
    assert records["Scorer"]["failure"] == "SIGSEGV"
    assert sorted(os.listdir("out")) == [".opspec.json", "Scorer.yaml"]
    assert "# in score at lazy_segfault.py:19" in opspec.load("out/Scorer.yaml").get("op", "call")
    assert verdict("Scorer") == "reproduced"


def test_of_several_tests_only_the_failing_one_expects_a_failure():
    _, records = capture([*PYTEST, "test_packing.py"])
    assert [bool(record["failure"]) for record in records.values()] == [False, True]
    assert opspec.load("out/pack_2.yaml").get("inputs", "weights", "layout") == "transposed"
    assert verdict("pack_2") == "reproduced"


def test_a_script_for_a_card_is_captured_without_one():
    done, records = capture([sys.executable, "card_decoder.py"])
    assert "the CPU stood in for tt" in done.stderr and not records["Sequential"]["failure"]
    spec = opspec.load("out/Sequential.yaml")
    assert (spec.data["target"], spec.data["compile"]) == ("tt", {"options": {"optimization_level": 0}})
    need("tt")
    result = opspec.run(spec)
    assert result.verdict.value == "reproduced" and "conv" in result.failure.text.lower()


def test_torch_programs_say_what_the_script_did():
    with captured(Command([sys.executable, "torch_habits.py"], echo=False), dry=True) as found:
        specs = {spec.name: spec for spec in found.specs}
        assert len(found.notes) == 1 and "Dynamic shape operator" in found.notes[0]
        assert not found.failure and found.python == sys.executable
        assert list(specs)[:6] == ["growing", "growing_2", "mixed", "custom", "Decoder", "Sequential"]
        assert specs["growing_2"].data["calls"] == [
            {"N": 4, "rows": 2, "scale": 0.5},
            {"N": 6, "rows": 3, "scale": 0.25},
            {"N": 5, "rows": 4, "scale": 0.125},
        ]
        assert code(specs["mixed"])[0] == "h1 = F.linear(x.to(torch.bfloat16), w.to(torch.bfloat16))"
        assert specs["mixed"].data["compile"] == {"options": {"cpp.simdlen": 1}}
        assert specs["custom"].data["imports"] == ["my_ops"]
        assert {"input_ids", "attention_mask", "cache_keys"} < specs["Decoder"].data["inputs"].keys()
        assert "# in blocks.0 at torch_habits.py:" in specs["Decoder"].get("op", "call")
        assert specs["Sequential"].data["grad"] and "grad" not in specs["Decoder"].data
        printed, lazy, refused = list(specs.values())[6:]
        assert code(refused) == ["h1 = x.relu()", "h2 = torch.nonzero(h1)", "h2"]
        assert refused.get("compile", "torch_options") == {"fullgraph": True}
        assert code(printed)[-2:] == ["h2 = h1.sum()", "h2"] and "grad" not in printed.data
        assert (lazy.data["grad"], lazy.data["mesh"], lazy.get("compile", "mode")) == (
            True,
            {"data": 2},
            "lazy",
        )
        assert lazy.get("inputs", "x", "sharding") == ["data", None]
        for spec in list(specs.values())[:6]:
            eager = opspec.run(spec, set={"target": "eager", "compile": {}})
            assert eager.verdict.value == "passed", (spec.name, eager)


def test_jax_programs_say_what_the_script_did():
    _, records = capture([sys.executable, "jax_habits.py"])
    specs = {name: opspec.load(record["spec"]) for name, record in records.items()}
    assert list(specs) == ["padded", "summed", "ahead", "step", "magnitude"]
    padded = specs["padded"]
    assert (padded.data["mesh"], padded.data["output_sharding"]) == ({"data": 2, "model": 2}, [None, "model"])
    assert padded.get("inputs", "x", "sharding") == ["data"] and list(padded.shapes) == [
        "x",
        "settings_scale",
    ]
    assert specs["ahead"].get("compile", "options") == {"xla_cpu_enable_fast_math": True}
    assert "# in layers.layers.0 at jax_habits.py:" in specs["step"].get("op", "call")
    # Only the values of its third call give the failure.
    assert [verdict(name) for name in specs] == ["passed"] * 4 + ["reproduced"]


def test_a_script_that_compiles_nothing_gives_its_module_calls():
    words = script("""
        import torch
        model = torch.nn.Sequential(torch.nn.Linear(4, 2), torch.nn.ReLU())
        for _ in range(3):
            model(input=torch.randn(3, 4))
        raise SystemExit(not_defined)
    """)
    done, records = capture(words, "--values", "all", "--set", "target=inductor")
    assert "no captured program is behind this failure: NameError" in done.stderr
    assert records == {
        "Sequential": {
            "spec": "out/Sequential.yaml",
            "target": "inductor",
            "failure": None,
            "weights": ["p0_weight", "p0_bias"],
            "data": ["x"],
        }
    }
    assert code(opspec.load("out/Sequential.yaml")) == [
        "h1 = F.linear(x, p0_weight, p0_bias)",
        "h2 = F.relu(h1)",
        "h2",
    ]


def test_a_failing_test_is_found_in_a_worker_of_xdist():
    script(
        """
        import jax, jax.numpy as jnp, pytest
        def magnitude(v):
            return jnp.sqrt(jnp.abs(jnp.square(v)))
        @pytest.mark.parametrize("size", [1.0, 1e30, 2.0])
        def test_magnitude(size):
            fast = jax.jit(magnitude, compiler_options={"xla_cpu_enable_fast_math": True})
            assert fast(jnp.full(2, size))[0] == magnitude(jnp.full(2, size))[0]
        @pytest.mark.xfail
        def test_known():
            assert jax.jit(jnp.sin)(1.0) == 2
        """,
        "test_it.py",
    )
    told = []
    with captured(
        Command([*PYTEST, "-n1", "test_it.py"], echo=False), lambda s, _: told.append(s.name)
    ) as found:
        assert told == ["magnitude", "sin"] and len(found.suspicions) == 1
        assert found.failure.kind is Kind.VALUES
        assert [opspec.run(spec).verdict.value for spec in found.suspects] == ["reproduced"]


def test_a_hang_is_the_failure_once_the_timeout_has_passed():
    _, records = capture(script(HANG), "--set", "compile.timeout=2")
    assert records["endless"]["failure"] == "timeout"
    assert opspec.load("out/endless.yaml").data["expect"] == {"timeout": True}


def test_ctrl_c_keeps_the_specs_and_stops_the_command(folder):
    words = script("import os; open('pid', 'w').write(str(os.getpid()))\n" + textwrap.dedent(HANG))
    with subprocess.Popen(
        [*OPSPEC, "capture", "--out", "out", "--", *words], preexec_fn=heed_ctrl_c
    ) as process:
        while not (folder / "out" / "endless.yaml").exists():
            assert process.poll() is None
            time.sleep(0.1)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130 and "lax.while_loop" in opspec.load("out/endless.yaml").get("op", "call")
    with pytest.raises(ProcessLookupError):
        os.kill(int((folder / "pid").read_text()), 0)


def test_the_command_runs_as_it_would_alone(folder):
    (folder / "site").mkdir()
    (folder / "site" / "sitecustomize.py").write_text("MINE = True")
    words = script("""
        import os, sys, sitecustomize
        print(sitecustomize.MINE, sys.argv[1:], input(), [p for p in sys.path if "capture/boot" in p])
    """)
    done, records = capture(["env", "PYTHONPATH=site", *words, "--out", "--", "x"], input="typed\n")
    assert "True ['--out', '--', 'x'] typed []" in done.stderr
    assert (done.returncode, records) == (1, {}) and "no program was found" in done.stderr


@pytest.mark.parametrize(
    ("words", "message"), [([], "give the command"), (["no-such-program"], "cannot run")]
)
def test_a_bad_command_is_bad_input(words, message):
    done, _ = capture(words)
    assert done.returncode == 2 and message in done.stderr
