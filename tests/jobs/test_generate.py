import os
import resource
import subprocess
import sys
import time

import pytest

import opspec
from helpers import OPSPEC, ROOT, cli, cli_json, need, write_spec


def tree(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def statuses(*paths, **options):
    return [result.status for result in opspec.generate(*paths, **options)]


def test_the_committed_corpus_is_fresh():
    need("tt")
    done = cli("generate", "specs", "--check", "-j1", cwd=ROOT)
    assert done.returncode == 0, done.stderr


def test_the_same_bytes_anywhere_without_allocating(tmp_path):
    for place in ("a", "b/deeper"):
        write_spec(tmp_path / place / "specs" / "sub dir", inputs={"x": [10**6, 10**6]})
        write_spec(
            tmp_path / place / "specs", "wide", framework="torch", op={"constructor": "nn.Linear(100, 10**9)"}
        )
        assert statuses(tmp_path / place / "specs", out=tmp_path / place / "out") == ["written"] * 2
    files = tree(tmp_path / "a" / "out")
    assert files == tree(tmp_path / "b/deeper" / "out")
    assert files["sub dir/spec/minimal.mlir"].startswith(b"// StableHLO, from jax 0.")
    assert b"tensor<1000000000x100xf32>" in files["wide/minimal.mlir"]
    assert not any(str(tmp_path).encode() in content for content in files.values())


def test_what_changes_is_seen_and_only_own_files_go(tmp_path):
    specs, out = tmp_path / "specs", tmp_path / "out"
    write_spec(specs, "a"), write_spec(specs, "b")
    assert statuses(specs, out=out, check=True) == ["stale", "stale"] and not out.exists()
    assert statuses(specs, out=out) == ["written", "written"]
    assert statuses(specs, out=out, check=True) == ["fresh", "fresh"]
    write_spec(specs, "a", op="x + 2")
    assert sorted(statuses(specs, out=out, check=True)) == ["fresh", "stale"]
    (out / "b" / "notes.txt").write_text("mine")
    (specs / "b.yaml").unlink()
    assert statuses(specs, out=out) == ["written", "removed"]
    assert tree(out / "b") == {"notes.txt": b"mine"}


def test_two_corpora_share_an_output_and_keep_their_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_spec("teamA/specs", "conv"), write_spec("teamA/specs", "pool")
    write_spec("teamB/specs", "conv", op="x + 2"), write_spec("teamB/specs/norm", "layer")
    assert statuses("teamA/specs", out=".") == ["written", "written"]
    before = tree(tmp_path)
    refused, written = opspec.generate("teamB/specs", out=".")
    assert (refused.status, written.status) == ("failed", "written")
    assert "`generate teamA/specs/conv.yaml`" in refused.notes[0]
    assert before.items() < tree(tmp_path).items()
    (tmp_path / "teamA").rename(tmp_path / "teamC")
    write_spec("teamC/specs", "pool", op="x + 3")
    assert statuses("teamC/specs", out=".") == ["fresh", "written"]


def test_a_file_of_several_specs_does_not_take_the_folder_of_another(tmp_path):
    specs, out = tmp_path / "specs", tmp_path / "out"
    conv = write_spec(specs, "conv")
    conv.write_text("---\n".join([conv.read_text()] * 2))
    write_spec(specs, "conv-1", op="x + 2"), write_spec(specs, "conv-3")
    results = {result.spec.rpartition("/")[2]: result.status for result in opspec.generate(specs, out=out)}
    assert [name for name, status in results.items() if status != "written"] == ["conv-1.yaml"]
    assert "x + 1" in (out / "conv-1" / "repro.py").read_text()


def test_a_hand_edited_file_stays_and_a_bad_spec_stops_nothing(tmp_path):
    specs, out = tmp_path / "specs", tmp_path / "out"
    write_spec(specs, "a"), write_spec(specs, "b")
    opspec.generate(specs, out=out)
    (out / "a" / "repro.py").write_text("# mine")
    (specs / "b.yaml").write_text("framework: jxa")
    write_spec(specs, "c", op="x @ x"), write_spec(specs, "d")
    code, results = cli_json("generate", specs, "--out", out)
    assert (code, [result["status"] for result in results]) == (2, ["failed", "failed", "failed", "written"])
    assert (out / "a" / "repro.py").read_text() == "# mine" and (out / "b" / "repro.py").exists()
    cli("generate", specs, "--out", out, "--force")
    assert "jax" in (out / "a" / "repro.py").read_text()


def test_check_tells_another_toolchain_from_a_stale_file(tmp_path):
    spec, out = write_spec(tmp_path), tmp_path / "out"
    opspec.generate(spec, out=out)
    mlir = out / "spec" / "minimal.mlir"
    mlir.write_text("// StableHLO, from jax 0.4.1, jaxlib 0.4.1\n" + mlir.read_text().partition("\n")[2])
    done = cli("generate", spec, "--out", out, "--check")
    assert (done.returncode, "different toolchain version" in done.stderr) == (2, True)


def test_without_the_toolchain_the_script_is_written_and_the_mlir_kept(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    out = tmp_path / "out"
    opspec.generate(write_spec(tmp_path), out=out)
    mlir = (out / "spec" / "minimal.mlir").read_text()
    command = ["generate", write_spec(tmp_path, op="x + 2"), "--out", out, "--python", tmp_path / "bare"]
    done = cli(*command)
    assert (done.returncode, "is kept" in done.stderr, "pip install jax" in done.stderr) == (0, True, True)
    assert "x + 2" in (out / "spec" / "repro.py").read_text()
    assert (out / "spec" / "minimal.mlir").read_text() == mlir
    assert cli(*command, "--check").returncode == 2


def test_kills_a_full_disk_and_two_runs_at_once_corrupt_nothing(tmp_path):
    specs, out = tmp_path / "specs", tmp_path / "out"
    command = [*OPSPEC, "generate", specs, "--out", out, "-j1"]
    # While the gate is shut, the last spec waits, so that no run can end before its kill.
    write_spec(specs, "z", op="gate.passed(x)")
    shut = tmp_path / "shut"
    shut.touch()
    waits = f"while os.path.exists({str(shut)!r}):\n        time.sleep(0.01)"
    (specs / "gate.py").write_text(f"import os, time\ndef passed(x):\n    {waits}\n    return x\n")
    for round_ in range(3):
        for n in range(30):
            write_spec(specs, f"s{n:02}", op=f"x + {round_}")
        process, watched = (
            subprocess.Popen(command, stdout=subprocess.DEVNULL),
            out / f"s{7 * round_:02}" / "repro.py",
        )
        while process.poll() is None and not (watched.exists() and f"x + {round_}" in watched.read_text()):
            time.sleep(0.001)
        process.kill()
        assert process.wait() == -9 and f"x + {round_}" in watched.read_text()
        assert not (out / "z").exists(), "the kill came after the run"
    shut.unlink()
    before = tree(out)
    limited = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (900, 900))}
    assert cli(*command[3:], env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}, **limited).returncode == 2
    assert all(tree(out)[name] == content for name, content in before.items() if name.endswith(".py"))
    both = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(2)]
    assert [process.wait() for process in both] == [0, 0]
    opspec.generate(specs, out=tmp_path / "clean")
    assert tree(out) == tree(tmp_path / "clean")


@pytest.mark.parametrize("framework", ["jax", "torch"])
def test_stablehlo_after_partitioning(tmp_path, framework):
    specs = [ROOT / "specs" / f"spmd_{name}_{framework}.yaml" for name in ("scale", "matmul")]
    scale, matmul = (
        (r.out / "minimal.mlir").read_text() for r in opspec.generate(*specs, out=tmp_path, stage="spmd")
    )
    assert "-> tensor<4x1x8x16xf32>" in scale and "all_reduce" not in scale
    assert "stablehlo.all_reduce" in matmul


def test_optimised_hlo(tmp_path):
    (result,) = opspec.generate(write_spec(tmp_path, op="jnp.tanh(x) * 2"), out=tmp_path / "out", stage="hlo")
    text = (result.out / "minimal.mlir").read_text()
    assert text.startswith("// Optimised HLO") and "fusion" in text and "repro.py" not in text


def test_the_command_line_and_the_lit_test_run(tmp_path):
    need("iree")
    specs = [ROOT / "specs" / f"{name}.yaml" for name in ("iree_rfft", "iree_tuple_flattened")]
    assert cli("generate", *specs, "--out", tmp_path, "--lit").returncode == 0
    folders = sorted(path for path in tmp_path.iterdir())
    lit = subprocess.run([os.path.dirname(sys.executable) + "/lit", *folders], capture_output=True, text=True)
    assert lit.returncode == 0 and "XFAIL: opspec" in lit.stdout and "PASS: opspec" in lit.stdout
    tools = opspec.trial.toolchain.cache_folder("iree") / "tools"
    env = os.environ | {"PATH": f"{tools}:{os.environ['PATH']}"}
    done = subprocess.run(
        ["sh", tmp_path / "iree_rfft" / "compile.sh"], env=env, capture_output=True, text=True
    )
    assert "failed to legalize operation 'stablehlo.fft'" in done.stderr
