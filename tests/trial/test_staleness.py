"""No trial sees what another has left, and none is reused after its cause has changed."""

import os
import subprocess
import sys
import sysconfig
from dataclasses import replace

import pytest

import opspec
from helpers import calls, cli, compiler, shapes, write_spec
from opspec.backends import scripts
from opspec.core.case import bind
from opspec.core.hooks import hook
from opspec.core.script import Script
from opspec.experiment import recall
from opspec.experiment.experiment import Experiment
from opspec.inside import jax_hooks
from opspec.storage.store import Store
from opspec.trial.lab import Lab, Settings

CACHED_TABLE = """
import jax.numpy as jnp
import numpy as np
_table = None
def f(x):
    global _table
    if _table is None or len(_table) < x.shape[0]:
        _table = np.arange(x.shape[0], dtype="f4")
    return jnp.tanh(x) * jnp.asarray(_table)[: x.shape[0]]
"""
LONG_TENSOR = """
if "tanh" in text and max(map(int, re.findall(r"tensor<(\\d+)x", text))) >= 100:
    fail("tensor too long")
"""


@pytest.fixture(scope="module")
def lab():
    with Lab() as lab:
        yield lab


def script_of(folder, *lines, imports=()):
    """A script with these lines, for a spec of this folder."""
    case = bind(opspec.load(write_spec(folder)))
    return Script(replace(case, imports=tuple(imports)), blocks=list(lines))


def test_a_helpers_cached_table_does_not_outlive_a_trial(tmp_path):
    (tmp_path / "table.py").write_text(CACHED_TABLE)
    spec = write_spec(tmp_path, op="table.f(x)", inputs={"x": [256]}, target=compiler(tmp_path, LONG_TENSOR))
    finding = opspec.minimize(spec, tmp_path / "out")
    assert shapes(finding) == [[100]]


def test_nor_a_query(lab, tmp_path):
    (tmp_path / "first.py").write_text(
        "sizes = []\ndef f(x):\n    sizes.append(len(x))\n    return x[: sizes[0]]"
    )
    spec = opspec.load(write_spec(tmp_path, op="first.f(x)", inputs={"x": [4]}))
    experiment = Experiment(lab, spec)
    found = [experiment.measure(spec.edit({("inputs", "x", "shape"): [n]})).outputs for n in (4, 9)]
    assert found == [[[4]], [[9]]]


@pytest.mark.parametrize(
    ("helper", "same_worker"),
    [
        ("count = 0\ndef f():\n    global count\n    count += 1\n    return count", True),
        # It patches another module, so a second import would wrap its own wrapper.
        ("import glob\nold = glob.escape\nglob.escape = lambda s: old(s) + 'x'\ndef f(): return len(glob.escape(''))", False),
        # It registers something, which can be done only once.
        ("import sys\nassert not hasattr(sys, 'registered')\nsys.registered = 1\ndef f(): return 1", False),
    ],
    ids=["globals", "patch", "registration"],
)  # fmt: skip
def test_each_trial_finds_a_helper_as_a_new_process_would(lab, tmp_path, helper, same_worker):
    (tmp_path / "mine.py").write_text(helper)
    script = script_of(tmp_path, "print(mine.f(), os.getpid())", imports=["import mine"])
    results, workers = zip(*(lab.trial(script, "", 30).output.split() for _ in range(3)), strict=True)
    assert results == ("1", "1", "1")
    assert len(set(workers)) == (1 if same_worker else 3)


@pytest.mark.parametrize("place", ["PYTHONPATH", "editable"])
def test_an_edit_of_a_helper_elsewhere_reaches_warm_workers_and_stored_trials(tmp_path, monkeypatch, place):
    inner = tmp_path / "project" / "far" / "inner.py"
    inner.parent.mkdir(parents=True)
    (inner.parent / "__init__.py").write_text("from .inner import N")
    (tmp_path / "project" / "near.py").write_text("from far import N")
    python = sys.executable
    if place == "editable":
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
        packages = sysconfig.get_path("purelib", "venv", {"base": tmp_path / "env"})
        with open(os.path.join(packages, "project.pth"), "w") as link:
            link.write(str(tmp_path / "project"))
        python = tmp_path / "env" / "bin" / "python"
    else:
        monkeypatch.setenv("PYTHONPATH", str(tmp_path / "project"))
    script = script_of(tmp_path, "sys.exit(near.N)", imports=["import near"])
    with Lab(Settings(str(python))) as lab:
        inner.write_text("N = 1")
        assert inner in lab.helper_files(script)
        before = lab.toolchain.fingerprint(lab.helper_files(script))
        assert lab.trial(script, "", 30).status == 1
        written = inner.stat()
        inner.write_text("N = 2")
        os.utime(inner, ns=(written.st_atime_ns, written.st_mtime_ns))  # as if in the same instant
        assert lab.trial(script, "", 30).status == 2
        assert lab.toolchain.fingerprint(lab.helper_files(script)) != before


def test_generate_sees_an_edit_of_a_helper_on_pythonpath(tmp_path):
    helper = tmp_path / "lib" / "scale.py"
    helper.parent.mkdir()
    helper.write_text("def f(x): return x * 2")
    write_spec(tmp_path / "specs", op="scale.f(x)")
    env = os.environ | {"PYTHONPATH": f"{helper.parent}:{os.environ.get('PYTHONPATH', '')}"}
    options = {"cwd": tmp_path, "env": env}
    assert cli("generate", "specs", **options).returncode == 0
    helper.write_text("def f(x): return x * 3")
    done = cli("generate", "specs", "--check", **options)
    assert (done.returncode, "stale" in done.stdout) == (1, True)


@pytest.mark.parametrize(
    "op",
    [
        "jax.config.update('jax_enable_x64', True)\nx + 1",
        "(jax.config.update('jax_enable_x64', True), x + 1)[1]",
        "jnp.arange = lambda n: jnp.zeros(n, 'int8')\nx + 1",
        "wide.f(x)",
    ],
)
def test_a_specs_settings_do_not_reach_anothers_mlir(lab, tmp_path, op):
    (tmp_path / "wide.py").write_text(
        "import jax\njax.config.update('jax_enable_x64', True)\ndef f(x): return x"
    )

    def mlir(op):
        script = scripts.export_only(bind(opspec.load(write_spec(tmp_path, op=op))))
        return lab.query(script, hook(jax_hooks.exported, names=["x"])).value["mlir"]

    alone = mlir("x + jnp.arange(100)")
    assert "i32" in alone and mlir(op)
    assert mlir("x + jnp.arange(100)") == alone


def test_nor_do_torchs_reach_the_next_trial(lab, tmp_path):
    def run(line):
        script = script_of(tmp_path, "print(os.getpid(), torch.ones(1).dtype)", line)
        return lab.trial(script, "", 30).output.split()

    first, second, third = run(""), run("torch.set_default_dtype(torch.float64)"), run("")
    assert first == second  # one worker, as long as nothing has changed
    assert third[1] == "torch.float32"


def test_a_stored_trial_does_not_outlive_a_change_of_opspec(lab, tmp_path, monkeypatch):
    spec = opspec.load(write_spec(tmp_path, target=compiler(tmp_path, "")))

    def runs():
        with Store(tmp_path / "store") as store:
            assert Experiment(lab, spec, store).observe(spec).clean
        return len(calls(tmp_path))

    assert (runs(), runs()) == (1, 1)
    monkeypatch.setattr(recall, "_code_of", lambda package: "the next release")
    assert runs() == 2


def test_a_package_that_fails_to_import_is_unavailable_but_a_broken_helper_is_invalid(tmp_path, monkeypatch):
    packages = tmp_path / "site-packages"
    packages.mkdir()
    for path in (packages / "broken.py", tmp_path / "mistaken.py"):
        path.write_text("raise OSError('libfoo.so.1: cannot open shared object file')")
    (tmp_path / "indirect.py").write_text("from broken import f")
    monkeypatch.setenv("PYTHONPATH", str(packages))
    results = [
        opspec.run(write_spec(tmp_path, op=f"{name}.f(x)")) for name in ("broken", "indirect", "mistaken")
    ]
    assert [result.verdict for result in results] == ["unavailable", "unavailable", "invalid"]
    assert "libfoo" in results[0].reason
