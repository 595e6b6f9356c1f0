import os
import subprocess
import sys

from helpers import ROOT, SPECS, cli

NEWEST_PYTHON = ">=3.15"  # the other tests run on the last that torch_xla supports


def test_the_wheel_works_without_a_framework_and_with_another_interpreters(tmp_path):
    def run(*command, status=0):
        done = subprocess.run(list(map(str, command)), cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done.stdout

    uv, opspec = [sys.executable, "-m", "uv"], tmp_path / "env/bin/opspec"
    run(*uv, "build", "--quiet", ROOT, "--out-dir", "dist")
    run(*uv, "venv", "--python", NEWEST_PYTHON, "env")
    run(*uv, "pip", "install", "--python", "env", *(tmp_path / "dist").glob("*.whl"))
    spec = SPECS / "jax_sharded_pad.yaml"
    assert run(opspec, "validate", spec) == "1 valid\n"
    assert "pip install jax" in run(opspec, "run", spec, status=2)
    assert "float32[1, 4]" in run(opspec, "minimize", spec, "--python", sys.executable, "--out", "out")
    assert "Check failed" in run(opspec, "draft", "out/minimal.log")
    script = "--", sys.executable, ROOT / "tests/data/scripts/jit_overflow.py"
    assert "jnp.sqrt(jnp.square(v))" in run(opspec, "minimize", "--out", "script", *script)
    assert "fails: 1" in run(opspec, "sweep", "--out", "sweep", *script, status=1)
    assert "jnp.square" in (tmp_path / "sweep/report.html").read_text()


def test_shell_completion():
    env = os.environ | {"_OPSPEC_COMPLETE": "bash_complete", "COMP_WORDS": "opspec mini", "COMP_CWORD": "1"}
    assert cli(env=env).stdout == "plain,minimize\n"
